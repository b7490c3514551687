"""From a config to a graph of jobs. Nothing here imports a heavy library."""
