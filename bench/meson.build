# Programs that the modules in areas/ run through Bench.program(), which builds them on demand.
executable('stopwatch', 'stopwatch.c', build_by_default: false)
