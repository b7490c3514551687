"""The linear decoders."""
