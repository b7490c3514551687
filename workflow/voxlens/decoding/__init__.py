"""What the person was seeing: splits, decoders and scores."""
