"""What a study found: tables and maps, and the files that hold them."""
