ascend910b_sources = files(
  'convert.cpp',
  'inspect.cpp',
  'lines.cpp',
  'scan.cpp',
  'sort.cpp',
  'spgemm.cpp',
  'spgemm_slab.cpp',
  'spmm.cpp',
  'spr.cpp',
  'to_dense.cpp',
)
