# For cmocka programs. They may use the private headers.
test_dep = declare_dependency(dependencies: [cmocka, pmukit_dep], include_directories: private_include)

# The same with fixture.h.
fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', catalog_writer_sources, dependencies: test_dep),
  dependencies: test_dep,
)

# Scripts find the command in $PMU. No test sees the catalogs that the user has added.
add_test_setup(
  'default',
  env: {
    'PMU': pmu.full_path(),
    'PYTHONPATH': meson.current_source_dir(),
    'SANITIZERS': '@0@'.format(get_option('b_sanitize')),
    'XDG_DATA_HOME': meson.current_build_dir() / 'no-user-data',
  },
  is_default: true,
)

subdir('core')

subdir('import')

subdir('explore')

subdir('count')

subdir('metric')

subdir('plan')

subdir('record')

subdir('robustness')

subdir('stored')

subdir('mem')

test('completion', find_program('completion/run'), depends: pmu, suite: 'completion')
