"""The convolutional networks."""
