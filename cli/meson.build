helper_folder = run_command(
  'realpath', '-sm', '--relative-to', get_option('prefix') / get_option('bindir'), helper_dir,
  check: true,
).stdout().strip()

# What `pmu` and its helper programs share.
cli_common_sources = files(
  'attr.c',
  'dispatch.c',
  'machine_options.c',
  'messages.c',
  'output/csv.c',
  'output/json.c',
  'output/table.c',
  'output/terminal.c',
  'seccomp.c',
  'specs.c',
  'tasks.c',
  'workload.c',
)

cli_common_sources += files(
  'metric_report/lines.c',
  'metric_report/page.c',
  'metric_report/report.c',
  'metric_report/text.c',
  'metric_report/totals.c',
)

cli_common_sources += custom_target(
  'metric-page',
  input: 'metric_report/page.html',
  output: 'metric_page.inc',
  command: ['sed', '-f', files('metric_report/lines-to-c.sed'), '@INPUT@'],
  capture: true,
)

pmu_sources = files(
  'cpus.c',
  'decode.c',
  'doctor.c',
  'encode.c',
  'list.c',
  'main.c',
  'page.c',
  'plan/main.c',
  'plan/perf.c',
  'plan/request.c',
  'plan/trial.c',
  'platform_list.c',
  'show.c',
  'snapshot.c',
)

pmu_import_sources += files(
  'compile.c',
  'import_main.c',
  'metrics.c',
)

pmu_sources += files(
  'stat/control.c',
  'stat/destination.c',
  'stat/events.c',
  'stat/main.c',
  'stat/measure.c',
  'stat/metrics.c',
  'stat/options.c',
  'stat/places.c',
  'stat/planned.c',
  'stat/print.c',
  'stat/ratios.c',
  'stat/replay.c',
  'stat/table.c',
  'stat/tally.c',
  'stat/usage.c',
)

pmu_mem_sources += files(
  'mem/c2c.c',
  'mem/dump.c',
  'mem/input.c',
  'mem/main.c',
  'mem/record.c',
  'mem/record_options.c',
  'mem/record_show.c',
  'mem/report.c',
)

cli_include = include_directories('.')
cli_common = static_library(
  'cli-common',
  cli_common_sources,
  include_directories: [public_include, cli_include],
  c_args: '-DCLI_HELPER_FOLDER="@0@"'.format(helper_folder),
)
cli_dep = declare_dependency(link_with: cli_common, include_directories: [public_include, cli_include])
