core_sources += files(
  'distribution.c',
  'moments.c',
)
