"""What the report says and draws."""
