ascend_sources += files('allocator.cpp', 'device.cpp', 'runtime.cpp', 'stream.cpp', 'transfers.cpp')
subdir('products')
subdir('operators')

ascend_chips = {
  '950': {
    'arch': '3510',
    'macro': '-DNPS_ASCEND950',
    'sources': backend_sources + ascend_sources + ascend950_sources + ascend_cube_sources,
  },
}

if get_option('sim')
  foreach name, chip : ascend_chips
    arch = '-D__NPU_ARCH__=' + chip['arch']
    model = static_library(
      'model' + name,
      sim_sources,
      cpp_args: [arch, '-fwrapv'],
      include_directories: [root, sim_include],
      gnu_symbol_visibility: 'inlineshidden',
      override_options: ['optimization=2'],
    )
    py.extension_module(
      '_backend_sim' + name,
      chip['sources'],
      cpp_args: [arch, chip['macro'], '-DNPS_PLAIN_LAUNCH'],
      include_directories: [root, sim_include],
      implicit_include_directories: false,
      link_whole: model,
      dependencies: threads,
      override_options: ['optimization=1'],
      install: true,
      subdir: 'npsparse',
    )
  endforeach
endif
