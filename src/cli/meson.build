cli_sources = files(
  'compare_command.c',
  'endings.c',
  'instrument_command.c',
  'main.c',
  'options.c',
  'output.c',
  'reading.c',
  'report_command.c',
  'sides.c',
  'terminal.c',
)
