"""All contact with Snakemake, the machine and the terminal."""
