# Without -Dfuzz=true nothing here is built, but the linters still learn how to compile it.
fuzz_shared = files('files.c', 'machines.c', 'results.c')
fuzz_parts = {
  'core': {'sources': [], 'library': 'pmukit'},
  'import': {'sources': files('compile.c'), 'library': 'pmukit-import'},
  'mem': {'sources': files('recording.c'), 'library': 'pmukit-mem'},
}
fuzz_targets = {
  'catalog': 'core',
  'event_json': 'import',
  'event_syntax': 'core',
  'mapfile': 'import',
  'metric_expression': 'import',
  'perf_data': 'mem',
  'platform_list': 'import',
  'saved_counts': 'import',
  'spe': 'mem',
  'sysfs': 'core',
}

catalog_source = meson.current_source_dir() / 'seeds/catalog_source'
fuzz_catalog_seed = custom_target(
  'fuzz-catalog-seed',
  output: 'seed.cat',
  depfile: 'seed.d',
  command: [catalog_generator, '-d', '@DEPFILE@', '-o', '@OUTPUT@', catalog_source],
)
fuzz_shared += custom_target(
  'fuzz-catalog',
  output: 'fuzz_catalog.c',
  depfile: 'fuzz_catalog.d',
  command: [catalog_generator, '-c', 'fuzz_catalog', '-d', '@DEPFILE@', '-o', '@OUTPUT@', catalog_source],
)

fuzz_part_deps = {}
foreach name, part : fuzz_parts
  if part['library'] in static_deps
    needs = static_deps[part['library']]
    archive = static_library('fuzz-' + name, fuzz_shared, part['sources'], dependencies: needs, build_by_default: false)
    fuzz_part_deps += {name: declare_dependency(link_with: archive, dependencies: needs, include_directories: ['.', private_include])}
  endif
endforeach

fuzzers = []
foreach name, part : fuzz_targets
  if part in fuzz_part_deps
    target = static_library('target-' + name, 'targets' / name + '.c', dependencies: fuzz_part_deps[part], build_by_default: false)
    if get_option('fuzz')
      fuzzers += executable(name, link_whole: target, dependencies: fuzz_part_deps[part], link_args: '-fsanitize=fuzzer')
    endif
  endif
endforeach
if get_option('fuzz')
  alias_target('fuzzers', fuzzers, fuzz_catalog_seed)
endif
