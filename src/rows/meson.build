core_sources += files(
  'row.c',
  'row_set.c',
  'row_table.c',
)
