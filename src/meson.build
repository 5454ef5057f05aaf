core_sources = []
subdir('base')
subdir('input')
subdir('decode')
subdir('analysis')
subdir('compare')
subdir('record')
subdir('render')
subdir('cli')

headers = include_directories('../include', '.')
core = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    include_directories: headers,
    dependencies: libraries,
  ),
  include_directories: headers,
  dependencies: libraries,
)

resources = import('gnome').compile_resources('resources', 'resources.xml')
