cpu_sources += files(
  'bucket.cpp',
  'merge.cpp',
  'row_chunks.cpp',
  'scatter_reduce.cpp',
  'sort.cpp',
  'spr.cpp',
  'to_dense.cpp',
)
cpu_isa_sources += files('sort_rows.cpp', 'spr_columns.cpp')
