cpu_sources = files('bulk.cpp', 'device.cpp', 'isa.cpp', 'memory.cpp', 'system_limits.cpp', 'thread_pool.cpp')
cpu_sources += files(
  'halves/convert.cpp',
  'products/column_labels.cpp',
  'products/operand.cpp',
  'products/ordered_result.cpp',
  'products/row_buffer.cpp',
  'products/sparse_product.cpp',
  'products/spgemm.cpp',
  'products/spmm.cpp',
  'products/term_counts.cpp',
  'structure/bucket.cpp',
  'structure/merge.cpp',
  'structure/row_chunks.cpp',
  'structure/scan.cpp',
  'structure/scatter_reduce.cpp',
  'structure/sort.cpp',
  'structure/spr.cpp',
  'structure/to_dense.cpp',
  'vectors.cpp',
)

# Compiled once for each instruction set; isa.h has the rules.
cpu_isa_sources = files(
  'halves/ranges.cpp',
  'kernels/spgemm/multiplier.cpp',
  'kernels/spmm/multiply.cpp',
  'kernels/spmm/transposed.cpp',
  'structure/sort_rows.cpp',
  'structure/spr_columns.cpp',
)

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
  backend_sources + io_sources + cpu_sources + cpu_isa_sources,
  include_directories: root,
  link_whole: cpu_variants,
  dependencies: threads,
  install: true,
  subdir: 'npsparse',
)
