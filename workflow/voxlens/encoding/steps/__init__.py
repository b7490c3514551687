"""The steps, each with its files, its cost and its code."""
