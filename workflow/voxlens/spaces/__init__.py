"""Where features lie: their neighbourhoods, regions and overlap, and maps of them."""
