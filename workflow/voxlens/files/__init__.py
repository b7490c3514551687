"""Tables, matrices and names as people save them, and the files that voxlens writes."""
