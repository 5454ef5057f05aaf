core_sources += files(
  'batcher.c',
  'cursor.c',
  'decoder.c',
  'markers.c',
  'merge.c',
  'names.c',
  'patched.c',
  'probe.c',
  'reader.c',
  'renamer.c',
  'spellings.c',
  'unread.c',
)
