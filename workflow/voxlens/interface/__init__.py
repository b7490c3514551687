"""The public Python interface: arrays and images in, tables and images out."""
