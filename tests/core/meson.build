foreach name : ['base', 'catalog', 'event', 'machine', 'output']
  test(name, executable('test-' + name, name + '.c', dependencies: [fixture_dep, cli_dep]), suite: 'core')
endforeach
