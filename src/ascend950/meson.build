ascend950_sources = files(
  'scan.cpp',
  'sort.cpp',
  'spgemm.cpp',
  'spmm.cpp',
  'spr.cpp',
  'to_dense.cpp',
)
