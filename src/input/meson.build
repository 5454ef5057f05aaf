core_sources += files(
  'copy.c',
  'framer.c',
  'header.c',
  'inflow.c',
  'log_info.c',
  'records.c',
  'source.c',
  'spool.c',
  'streams.c',
  'unpack.c',
  'view.c',
)
