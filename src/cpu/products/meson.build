cpu_sources += files(
  'column_labels.cpp',
  'operand.cpp',
  'ordered_result.cpp',
  'row_buffer.cpp',
  'sparse_product.cpp',
  'spgemm.cpp',
  'spmm.cpp',
  'term_counts.cpp',
)

cpu_isa_sources += files(
  '../../../kernels/cpu/spgemm/multiplier.cpp',
  '../../../kernels/cpu/spmm/multiply.cpp',
  '../../../kernels/cpu/spmm/transposed.cpp',
)
