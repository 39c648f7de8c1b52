# Programs that the modules in areas/ run through Bench.program(), which builds them on demand.
executable('stopwatch', 'stopwatch.c', build_by_default: false)

# An installed library needs no search of the build folder, so all three pay for one and it cancels out.
executable('empty', 'encode/empty.c', build_rpath: '$ORIGIN/..', build_by_default: false)

# Both libraries are linked as their users link them: shared, unless the build is static.
encoders = {'pmukit': dependency('pmukit'), 'libpfm': declare_dependency(link_args: '-lpfm')}
foreach encoder, library : encoders
  foreach program : ['once', 'loop']
    executable(
      f'encode-@program@-@encoder@',
      f'encode/@program@.c',
      f'encode/@encoder@.c',
      dependencies: library,
      build_rpath: '$ORIGIN/..',
      build_by_default: false,
    )
  endforeach
endforeach

executable('count-read', 'count/read.c', dependencies: dependency('pmukit'), build_by_default: false)
