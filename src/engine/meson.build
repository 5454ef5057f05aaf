core_sources += files(
  'describe.c',
  'engine.c',
  'figures.c',
  'markers.c',
  'replay.c',
  'scheduling.c',
  'snapshot.c',
  'warnings.c',
)
