tour = files('tour.c')
failing_heap = declare_dependency(
  sources: 'failing_heap.c',
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup',
)

foreach name, parts : {
  'allocations': [tour, failing_heap],
  'compile_allocations': [[], [failing_heap, pmukit_import_dep]],
  'properties': [[], []],
  'sharing': [tour, dependency('threads')],
}
  test(
    'robustness-' + name.replace('_', '-'),
    executable('robustness-' + name, name + '.c', parts[0], dependencies: [fixture_dep, parts[1]]),
    suite: name == 'sharing' ? ['robustness', 'threads'] : 'robustness',
    timeout: 120,
  )
endforeach

if not is_disabler(pmukit_import_dep)
  foreach script : ['limits', 'outputs']
    test(
      'robustness-' + script,
      find_program('python3'),
      args: ['-B', files(script + '.py')],
      depends: programs,
      suite: 'robustness',
      timeout: 120,
    )
  endforeach
endif

test('robustness-silent-library', find_program('silent_library'), args: archives, suite: 'robustness')
