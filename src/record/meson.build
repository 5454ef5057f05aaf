core_sources += files(
  'command.c',
  'flushing.c',
  'processes.c',
  'recording.c',
  'spawn.c',
)
