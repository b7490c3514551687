"""What each script is told: its files and its options, by name and with types."""
