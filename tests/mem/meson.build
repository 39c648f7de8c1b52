if is_disabler(pmukit_mem_dep)
  subdir_done()
endif

foreach name : ['library', 'space']
  test(
    'mem-' + name,
    executable('mem-' + name, name + '.c', dependencies: [test_dep, pmukit_mem_dep]),
    suite: name == 'library' ? ['mem', 'threads'] : 'mem',
  )
endforeach

seeds = meson.project_source_root() / 'fuzz/seeds/perf_data'
test(
  'mem-allocations',
  executable('mem-allocations', 'allocations.c', dependencies: [fixture_dep, failing_heap, pmukit_mem_dep]),
  args: [seeds / 'pipe', seeds / 'pipe-zstd', seeds / 'spe', seeds / 'spe-version-1'],
  suite: 'mem',
)

subject = executable(
  'mem-subject',
  'subject.c',
  c_args: '-g',
  link_args: '-Wl,--build-id',
  override_options: ['b_sanitize=none', 'optimization=0'],
  pie: true,
)

foreach name : ['c2c', 'limits', 'names', 'reader', 'report', 'spe']
  test(
    'mem-' + name,
    find_program('python3'),
    args: ['-B', files(name + '.py')],
    env: {'SUBJECT': subject.full_path()},
    depends: [programs, subject],
    suite: 'mem',
    timeout: 180,
  )
endforeach
