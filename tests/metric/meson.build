test('metric-library', executable('test-metric-library', 'library.c', dependencies: fixture_dep), suite: 'metric')

if not is_disabler(pmukit_import_dep)
  foreach script : ['browser', 'every_cpu', 'expressions', 'limits', 'reports', 'saved', 'trees']
    test(
      'metric-' + script.replace('_', '-'),
      find_program('python3'),
      args: ['-B', files(script + '.py')],
      depends: [programs, vendor_catalog],
      suite: script == 'browser' ? 'browser' : 'metric',
      timeout: 120,
    )
  endforeach
endif
