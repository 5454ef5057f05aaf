core_sources += files(
  'code_table.c',
  'elf_file.c',
  'ghc_names.c',
  'owners.c',
  'symbols.c',
)
