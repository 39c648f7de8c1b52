# What it takes to compile a tree in Linux's layout.
linux_importer_sources = files(
  'assemble.c',
  'cells.c',
  'event_file.c',
  'event_terms.c',
  'job.c',
  'json_stream.c',
  'keys.c',
  'linux_tree.c',
  'mapfile.c',
  'path.c',
  'run.c',
  'save.c',
)

catalog_generator = executable(
  'catalog-generator',
  'generator.c',
  linux_importer_sources,
  base_sources,
  catalog_reader_sources,
  catalog_writer_sources,
  include_directories: private_include,
  dependencies: [dependency('json-c', native: true), dependency('threads', native: true)],
  native: true,
)

import_sources += linux_importer_sources
import_sources += files(
  'arm.c',
  'check.c',
  'compile.c',
  'installed.c',
  'intel.c',
  'intel_events.c',
  'platform_list.c',
  'saved/arrange.c',
  'saved/csv.c',
  'saved/json.c',
  'saved/numbers.c',
  'saved/read.c',
  'saved/samples.c',
  'select.c',
  'source.c',
)
