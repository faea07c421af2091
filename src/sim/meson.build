sim_include = include_directories('include')

sim_sources = files(
  'acl_device.cpp',
  'acl_memory.cpp',
  'chip.cpp',
  'core.cpp',
  'failure.cpp',
  'fiber.cpp',
  'half.cpp',
  'memory.cpp',
  'runtime.cpp',
  'simt_atomics.cpp',
  'simt_intrinsics.cpp',
  'simt_warps.cpp',
  'threads.cpp',
)
