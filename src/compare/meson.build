core_sources += files(
  'comparison.c',
  'gates.c',
  'run.c',
  'verdict.c',
  'welch.c',
)
