ascend_sources += files('allocator.cpp', 'device.cpp', 'ledger.cpp', 'runtime.cpp')
ascend_sources += files('stream.cpp', 'stream_primitives.cpp', 'streams.cpp', 'transfers.cpp')
ascend_sources += files('linear/linear.cpp', 'linear/pack_weight.cpp')

known_chips = {
  '950': {
    'arch': '3510',
    'macro': '-DNPS_ASCEND950',
    'sources': backend_sources + ascend_sources + ascend950_sources,
  },
  '910b': {
    'arch': '2201',
    'macro': '-DNPS_ASCEND910B',
    'sources': backend_sources + ascend_sources + ascend910b_sources,
  },
}

ascend_chips = {}
foreach name, chip : known_chips
  if name in get_option('chips') or 'auto' in get_option('chips')
    ascend_chips += {name: chip}
  endif
endforeach

if get_option('sim')
  foreach name, chip : ascend_chips
    py.extension_module(
      '_backend_sim' + name,
      chip['sources'] + sim_chip_source,
      cpp_args: ['-D__NPU_ARCH__=' + chip['arch'], chip['macro'], '-DNPS_PLAIN_LAUNCH'],
      include_directories: [root, sim_include],
      implicit_include_directories: false,
      link_whole: sim_model,
      dependencies: threads,
      override_options: ['optimization=1'],
      install: true,
      subdir: 'npsparse',
    )
  endforeach
endif

subdir('npu')
