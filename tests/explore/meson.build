foreach name : ['built_in', 'decode', 'search', 'snapshot', 'suggest']
  test(
    'explore-' + name.replace('_', '-'),
    executable('explore-' + name, name + '.c', dependencies: fixture_dep),
    suite: 'explore',
  )
endforeach

if not is_disabler(pmukit_import_dep)
  test(
    'explore-commands',
    find_program('python3'),
    args: ['-B', files('commands.py')],
    depends: programs,
    suite: 'explore',
    timeout: 120,
  )
endif
