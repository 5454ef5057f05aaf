core_sources += files(
  'comparison.c',
  'gates.c',
  'growth.c',
  'lineup.c',
  'load.c',
  'run.c',
  'stored.c',
  'trials.c',
  'verdict.c',
  'welch.c',
)
