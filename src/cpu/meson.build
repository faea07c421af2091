cpu_sources += files('bulk.cpp', 'device.cpp', 'isa.cpp', 'system_limits.cpp', 'memory.cpp', 'scan.cpp', 'thread_pool.cpp')

# Compiled once for each instruction set; isa.h has the rules.
cpu_isa_sources = []

cpu_sources += files('vectors.cpp')

subdir('halves')
subdir('products')
subdir('structure')

cpu_variants = []
if host_machine.cpu_family() == 'x86_64' and cpu_isa_sources.length() > 0
  cpu_variants += static_library(
    'cpu_avx2',
    cpu_isa_sources,
    cpp_args: ['-DNPS_ISA=avx2', '-mavx2', '-mf16c', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt'],
    include_directories: root,
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  )
endif

# The variants are linked last: of an inline function's copies the linker keeps the first, and that
# must be one which every processor can run.
py.extension_module(
  '_backend_cpu',
  backend_sources + cpu_sources + cpu_isa_sources,
  include_directories: root,
  link_whole: cpu_variants,
  dependencies: threads,
  install: true,
  subdir: 'npsparse',
)
