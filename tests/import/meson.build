if is_disabler(pmukit_import_dep)
  subdir_done()
endif

test(
  'import-library',
  executable('import-library', 'library.c', dependencies: [fixture_dep, pmukit_import_dep]),
  suite: 'import',
)

python = find_program('python3')
foreach script : ['linux_files', 'vendor_files', 'options']
  test(
    'import-' + script.replace('_', '-'),
    python,
    args: ['-B', files(script + '.py')],
    depends: programs,
    suite: ['import', 'threads'],
    timeout: 120,
  )
endforeach
