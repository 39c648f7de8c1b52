if not is_disabler(pmukit_import_dep)
  test('stored', find_program('python3'), args: ['-B', files('reading.py')], depends: programs, suite: 'stored')
endif
