core_sources += files(
  'builder.c',
  'profile.c',
  'words.c',
)
