project(
  'evstats',
  'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 0.61',
  # Link-time optimisation lets the analysis be many small files and still one tight loop.
  default_options: ['c_std=gnu11', 'buildtype=release', 'b_lto=true', 'warning_level=2'],
)

add_project_arguments(
  '-Wconversion',
  '-Wshadow',
  meson.get_compiler('c').get_supported_arguments(
    # A branch per kind of event is predicted better than one jump for all.
    '-fno-jump-tables',
    # Otherwise GCC gives the registers to small inner loops, and keeps the engine's event in memory.
    '-fira-region=one',
  ),
  '-D_GNU_SOURCE',
  '-DEVSTATS_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

libraries = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('jansson', version: '>= 2.11'),
  dependency('libarchive', version: '>= 3.3.3'),
  dependency('libdw', version: '>= 0.171'),
  dependency('libelf'),
  dependency('threads'),
  meson.get_compiler('c').find_library('m', required: false),
]

subdir('src')

evstats = executable('evstats', cli_sources, resources, dependencies: core, install: true)

datadir = get_option('datadir')
install_man('docs/evstats.1')
install_data(
  'docs/schemas/compare.schema.json',
  'docs/schemas/report.schema.json',
  install_dir: datadir / 'evstats' / 'schemas',
)
install_subdir(
  'docs',
  exclude_files: 'evstats.1',
  install_dir: datadir / 'doc' / 'evstats',
)
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: datadir / 'doc' / 'evstats')
install_data(
  'src/cli/completions/evstats.bash',
  rename: 'evstats',
  install_dir: datadir / 'bash-completion' / 'completions',
)
install_data('src/cli/completions/_evstats', install_dir: datadir / 'zsh' / 'site-functions')
install_data(
  'src/cli/completions/evstats.fish',
  install_dir: datadir / 'fish' / 'vendor_completions.d',
)

subdir('tests')
