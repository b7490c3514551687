"""The analysis within a study: its options, checks, costs and jobs."""
