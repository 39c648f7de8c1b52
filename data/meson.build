# Where two trees have the same entry or fact for a CPU, the earlier one wins.
data_trees = []
foreach tree : ['corrections', 'events', 'metrics', 'counters', 'memory', 'models', 'families']
  data_trees += meson.current_source_dir() / tree
endforeach

built_in_catalog = custom_target(
  'built-in-catalog',
  output: 'built_in_catalog.c',
  depfile: 'built_in_catalog.d',
  command: [catalog_generator, '-c', 'pk_built_in_catalog', '-d', '@DEPFILE@', '-o', '@OUTPUT@', data_trees],
)
library_sources += built_in_catalog
