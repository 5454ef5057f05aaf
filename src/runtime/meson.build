core_sources += files(
  'counters.c',
  'labels.c',
  'losses.c',
  'pauses.c',
  'thread_table.c',
  'threads.c',
  'traits.c',
  'waits.c',
)
