# Programs for tests/count, tests/guests and the benchmarks. They need no cmocka, so cross builds have them too.
# Sanitizers would add to their known totals.
workloads = {}
foreach name : ['confine', 'known']
  workloads += {
    name: executable(
      name,
      name + '.c',
      dependencies: dependency('threads'),
      override_options: ['b_sanitize=none'],
      build_by_default: false,
    ),
  }
endforeach

executable(
  'read_self',
  'read_self.c',
  dependencies: [pmukit_dep, dependency('threads')],
  link_args: '-Wl,--wrap=read',
  build_by_default: false,
)
