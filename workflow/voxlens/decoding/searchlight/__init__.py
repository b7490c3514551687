"""Decoding in searchlights."""
