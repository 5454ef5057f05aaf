core_sources += files(
  'children.c',
  'concurrent.c',
  'parents.c',
  'range_figure.c',
  'ranges.c',
  'rts_cpu.c',
  'self.c',
  'slowest.c',
  'stacks.c',
  'timeline.c',
  'totals.c',
  'whole_run.c',
)
