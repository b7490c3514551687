"""Draws, p-values, corrections, intervals and group tests, for any analysis in any space."""
