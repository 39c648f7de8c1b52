if is_disabler(pmukit_mem_dep)
  subdir_done()
endif

scripted_rings = executable(
  'record-scripted',
  'scripted.c',
  'kernel.c',
  dependencies: [fixture_dep, pmukit_mem_dep],
  link_args: ['-Wl,--wrap=pmu_event_open', '-Wl,--wrap=ioctl', '-Wl,--wrap=epoll_ctl'],
)
test('record-scripted', scripted_rings, suite: 'record')

test(
  'record-library',
  executable(
    'record-library',
    'library.c',
    '../robustness/failing_heap.c',
    dependencies: [fixture_dep, pmukit_mem_dep],
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup',
  ),
  suite: 'record',
  timeout: 120,
)

# Sanitizers would add faults of their own.
faults = executable(
  'faults',
  'faults.c',
  dependencies: dependency('threads'),
  link_args: '-Wl,--build-id',
  override_options: ['b_sanitize=none'],
)

foreach name : ['live', 'unprivileged', 'peer_pages', 'peer_trace'] + (is_disabler(pmukit_import_dep) ? [] : ['events'])
  test(
    'record-' + name.replace('_', '-'),
    find_program('python3'),
    args: ['-B', files(name + '.py'), faults, workloads['confine'], scripted_rings],
    depends: programs,
    suite: 'record',
    timeout: 120,
  )
endforeach
