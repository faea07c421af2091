cpu_sources = files('bulk.cpp', 'device.cpp', 'isa.cpp', 'memory.cpp', 'system_limits.cpp', 'thread_pool.cpp')
cpu_sources += files(
  'blas_threads.cpp',
  'halves/convert.cpp',
  'host_pool.cpp',
  'products/bsr.cpp',
  'products/bsr_by_bsr.cpp',
  'products/column_labels.cpp',
  'products/dia.cpp',
  'products/fused.cpp',
  'products/dia_by_dia.cpp',
  'products/operand.cpp',
  'products/ordered_result.cpp',
  'products/row_buffer.cpp',
  'products/sparse_product.cpp',
  'products/spgemm.cpp',
  'products/spmm.cpp',
  'products/term_counts.cpp',
  'products/windows.cpp',
  'rows/moments.cpp',
  'rows/softmax.cpp',
  'rows/topk.cpp',
  'structure/add_to_dense.cpp',
  'structure/append_rows.cpp',
  'structure/argextrema.cpp',
  'structure/bucket.cpp',
  'structure/checked_copy.cpp',
  'structure/compare.cpp',
  'structure/csr_to_bsr.cpp',
  'structure/dia_to_csr.cpp',
  'structure/inspect.cpp',
  'structure/keep_entries.cpp',
  'structure/drop_zeros.cpp',
  'structure/lookup.cpp',
  'structure/merge.cpp',
  'structure/row_chunks.cpp',
  'structure/scan.cpp',
  'structure/scatter_reduce.cpp',
  'structure/select_columns.cpp',
  'structure/slice.cpp',
  'structure/sort.cpp',
  'structure/spr.cpp',
  'structure/to_dense.cpp',
  'values.cpp',
  'vectors.cpp',
)

# Compiled once for each instruction set; isa.h has the rules.
cpu_wide_sources = files('kernels/spmm/matrix.cpp')
cpu_isa_sources = cpu_wide_sources + files(
  'halves/ranges.cpp',
  'kernels/extreme.cpp',
  'kernels/largest.cpp',
  'kernels/sort_network.cpp',
  'kernels/spgemm/multiply.cpp',
  'kernels/spmm/sampled.cpp',
  'kernels/spmm/transposed.cpp',
  'kernels/spmm/vector.cpp',
  'kernels/spmm/windows.cpp',
  'rows/exponentials.cpp',
  'structure/flaws.cpp',
  'structure/sort_rows.cpp',
  'structure/spr_columns.cpp',
)

# For each set beyond the baseline, the features that isa.h turns on, the macros that tell the
# kernels, since a pragma defines none, and its sources.
avx2 = 'avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt'
x86_sets = {
  'avx2': [avx2, '-DNPS_AVX2', cpu_isa_sources],
  'avx512': [avx2 + ',avx512f,avx512vl,avx512bw,avx512dq', ['-DNPS_AVX2', '-DNPS_AVX512'], cpu_wide_sources],
}
instruction_sets = host_machine.cpu_family() == 'x86_64' ? x86_sets : {}

cpu_variants = []
foreach name, isa : instruction_sets
  cpu_variants += static_library(
    'cpu_' + name,
    isa[2],
    cpp_args: ['-DNPS_ISA=' + name, '-DNPS_ISA_FEATURES="@0@"'.format(isa[0]), isa[1]],
    include_directories: root,
    gnu_symbol_visibility: 'inlineshidden',
  )
endforeach

py.extension_module(
  '_backend_cpu',
  backend_sources + io_sources + cpu_sources + cpu_isa_sources,
  include_directories: root,
  link_whole: cpu_variants,
  dependencies: threads,
  install: true,
  subdir: 'npsparse',
)
