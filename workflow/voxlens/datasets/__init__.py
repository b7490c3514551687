"""Readers of brain data, each ending in the one Dataset type."""
