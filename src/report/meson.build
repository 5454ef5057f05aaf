core_sources += files(
  'builder.c',
  'words.c',
)
