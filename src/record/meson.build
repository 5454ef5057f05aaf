core_sources += files(
  'command.c',
  'processes.c',
  'recording.c',
  'spawn.c',
)
