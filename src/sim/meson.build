sim_include = include_directories('include')

sim_sources = files(
  'acl_device.cpp',
  'acl_memory.cpp',
  'acl_streams.cpp',
  'core.cpp',
  'counters.cpp',
  'failure.cpp',
  'fiber.cpp',
  'half.cpp',
  'memory.cpp',
  'ordering.cpp',
  'runtime.cpp',
  'simt_atomics.cpp',
  'simt_intrinsics.cpp',
  'simt_warps.cpp',
  'streams.cpp',
  'threads.cpp',
  'turns.cpp',
)
subdir('tensor')
subdir('timing')

# One model serves every chip; only this file is compiled for each.
sim_chip_source = files('chip.cpp')

if get_option('sim')
  sim_model = static_library(
    'model',
    sim_sources,
    cpp_args: '-fwrapv',
    include_directories: [root, sim_include],
    implicit_include_directories: false,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['optimization=2'],
  )
endif
