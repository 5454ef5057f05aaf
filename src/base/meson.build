core_sources += files(
  'idmap.c',
  'pool.c',
  'rewrite.c',
  'text.c',
)
