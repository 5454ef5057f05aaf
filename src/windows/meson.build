core_sources += files(
  'pairing.c',
  'selection.c',
  'thread_windows.c',
  'windows.c',
)
