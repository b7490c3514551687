"""The steps that belong to no one analysis."""
