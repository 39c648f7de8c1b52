test('count-api', executable('count-api', 'api.c', dependencies: [fixture_dep, dependency('threads')]), suite: 'count')

stand_in_args = []
foreach name : ['close', 'ioctl', 'pmu_machine_kind', 'pmu_machine_open', 'read', 'syscall']
  stand_in_args += '-Wl,--wrap=' + name
endforeach
scripted_pmu = executable(
  'pmu-scripted',
  'stand_in.c',
  objects: pmu.extract_all_objects(recursive: false),
  dependencies: [cli_dep, pmukit_dep],
  link_args: stand_in_args,
)

python = find_program('python3')
test('count-scripted', python, args: ['-B', files('scripted.py'), scripted_pmu], suite: 'count', timeout: 120)
test(
  'count-stat',
  python,
  args: ['-B', files('stat_command.py'), workloads['known'], workloads['confine'], meson.project_build_root() / 'examples'],
  depends: [pmu, examples['count_a_region'], examples['count_in_threads'], examples['encode_an_event'],
            examples['watch_a_process'], examples['watch_each_cpu']],
  suite: 'count',
  timeout: 240,
)
