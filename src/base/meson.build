core_sources += files(
  'idmap.c',
  'pool.c',
  'text.c',
)
