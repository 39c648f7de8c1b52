catalog_reader_sources = files('catalog.c', 'cpu_pattern.c', 'entry.c', 'terms.c')
catalog_writer_sources = files('builder.c', 'layout.c', 'pool.c')
