core_sources += files(
  'describe.c',
  'engine.c',
  'figures.c',
  'hints.c',
  'leaders.c',
  'markers.c',
  'profiling.c',
  'replay.c',
  'scheduling.c',
  'snapshot.c',
  'unmarked.c',
  'warnings.c',
)
