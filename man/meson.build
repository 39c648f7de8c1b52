pages = [
  'libpmukit.3',
  'pmu.1',
  'pmu-compile.1',
  'pmu-cpus.1',
  'pmu-decode.1',
  'pmu-doctor.1',
  'pmu-encode.1',
  'pmu-list.1',
  'pmu-mem.1',
  'pmu-mem-record.1',
  'pmu-metrics.1',
  'pmu-plan.1',
  'pmu-show.1',
  'pmu-snapshot.1',
  'pmu-stat.1',
]

foreach page : pages
  if not fs.exists(page + '.scd')
    continue
  endif
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
