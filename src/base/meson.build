base_sources = files('cpus.c', 'distance.c', 'error.c', 'file.c', 'index.c', 'memory.c', 'nearest.c', 'output.c', 'pattern.c', 'text.c')
