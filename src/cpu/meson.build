cpu_sources += files('device.cpp', 'memory.cpp', 'scan.cpp', 'thread_pool.cpp')
subdir('structure')

py.extension_module(
  '_backend_cpu',
  backend_sources + cpu_sources,
  include_directories: root,
  dependencies: threads,
  install: true,
  subdir: 'npsparse',
)
