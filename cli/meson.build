helper_folder = run_command(
  'realpath', '-sm', '--relative-to', get_option('prefix') / get_option('bindir'), helper_dir,
  check: true,
).stdout().strip()

# What `pmu` and its helper programs share.
cli_common_sources = files(
  'attr.c',
  'csv.c',
  'decimal.c',
  'dispatch.c',
  'json.c',
  'machine_options.c',
  'messages.c',
  'seccomp.c',
  'specs.c',
  'table.c',
  'tasks.c',
  'terminal.c',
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
  'plan.c',
  'plan_perf.c',
  'plan_request.c',
  'plan_trial.c',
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
  'mem_c2c.c',
  'mem_dump.c',
  'mem_input.c',
  'mem_main.c',
  'mem_record.c',
  'mem_record_options.c',
  'mem_record_show.c',
  'mem_report.c',
)

cli_include = include_directories('.')
cli_common = static_library(
  'cli-common',
  cli_common_sources,
  include_directories: [public_include, cli_include],
  c_args: '-DCLI_HELPER_FOLDER="@0@"'.format(helper_folder),
)
cli_dep = declare_dependency(link_with: cli_common, include_directories: [public_include, cli_include])
