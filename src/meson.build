core_sources = []
subdir('base')
subdir('input')
subdir('decode')
subdir('stats')
subdir('symbols')
subdir('report')
subdir('runtime')
subdir('windows')
subdir('rows')
subdir('measure')
subdir('engine')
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
