core_sources += files(
  'batcher.c',
  'cost_centres.c',
  'cursor.c',
  'decoder.c',
  'markers.c',
  'merge.c',
  'names.c',
  'patched.c',
  'probe.c',
  'reader.c',
)
