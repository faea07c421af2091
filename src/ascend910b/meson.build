ascend910b_sources = files(
  'convert.cpp',
  'drop_zeros.cpp',
  'inspect.cpp',
  'lines.cpp',
  'scan.cpp',
  'sort.cpp',
  'spgemm.cpp',
  'spmm.cpp',
  'spr.cpp',
  'to_dense.cpp',
)
