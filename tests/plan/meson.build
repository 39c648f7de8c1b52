foreach name : ['property', 'trial']
  program = executable(
    'test-plan-' + name,
    name + '.c',
    dependencies: fixture_dep,
    c_args: '-Wno-missing-field-initializers',
  )
  test(name, program, suite: 'plan', timeout: 120)
endforeach

test('command', files('command.py'), depends: pmu, suite: 'plan')
test('every-cpu', files('every_cpu.py'), depends: pmu, suite: 'plan', timeout: 120)
test('stat-metrics', files('stat_metrics.py'), args: scripted_pmu, depends: pmu, suite: 'plan', timeout: 120)
