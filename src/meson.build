core_sources = []
subdir('eventlog')
subdir('analysis')
subdir('compare')
subdir('render')
subdir('cli')

public_headers = include_directories('../include')
core = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    include_directories: public_headers,
    dependencies: libraries,
  ),
  include_directories: public_headers,
  dependencies: libraries,
)

resources = import('gnome').compile_resources('resources', 'resources.xml')
