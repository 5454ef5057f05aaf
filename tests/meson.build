# Each test_NAME file is a test, so none can be forgotten in a list.
list_tests = ['sh', '-c', 'ls "$1" | sed -n "s/^test_\\(.*\\)\\..*/\\1/p"', 'sh']
here = meson.current_source_dir()

foreach name : run_command(list_tests, here / 'unit', check: true).stdout().split()
  program = executable(
    'test_' + name,
    'unit' / 'test_@0@.c'.format(name),
    resources,
    dependencies: core,
    build_by_default: false,
  )
  test(name, program, env: {'G_TEST_SRCDIR': meson.project_source_root()}, suite: 'unit', timeout: 300)
endforeach

foreach name : ['log', 'report']
  target = ['fuzz' / 'fuzz_@0@.c'.format(name), files('../src/cli/reading.c'), resources]
  program = executable(
    'replay_' + name,
    target,
    'fuzz/replay.c',
    dependencies: core,
    build_by_default: false,
  )
  finds = meson.project_source_root() / 'test-data' / 'fuzz' / name
  test('fuzz_' + name, program, args: finds, suite: 'unit', timeout: 300)
  if get_option('fuzzers')
    executable('fuzz_' + name, target, dependencies: core, link_args: '-fsanitize=fuzzer')
  endif
endforeach

executable('replay_gate', 'bench/replay_gate.c', dependencies: core, build_by_default: false)

pytest = find_program('pytest-3', 'pytest', required: false, disabler: true)
foreach name : run_command(list_tests, here / 'cli', check: true).stdout().split()
  test(
    name,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', files('cli' / 'test_@0@.py'.format(name))],
    env: {
      'EVSTATS': evstats.full_path(),
      'EVSTATS_SANITIZERS': get_option('b_sanitize'),
      'PYTHONDONTWRITEBYTECODE': '1',
    },
    depends: evstats,
    suite: 'cli',
    timeout: 1800,
  )
endforeach
