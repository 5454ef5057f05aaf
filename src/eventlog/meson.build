core_sources += files(
  'cursor.c',
  'decoder.c',
  'defects.c',
  'header.c',
  'merge.c',
  'patched.c',
  'probe.c',
  'reader.c',
  'segment.c',
  'source.c',
  'spool.c',
  'view.c',
)
