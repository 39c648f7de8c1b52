# A project that uses pmukit. tests/install/run adds subprojects/pmukit.wrap.
project('consumer', 'c')

executable('count', 'count.c', dependencies: dependency('pmukit'), install: true)
