ascend950_sources = files(
  'bucket.cpp',
  'heavy_rows.cpp',
  'keyed_fold.cpp',
  'scan.cpp',
  'sort.cpp',
  'spgemm.cpp',
  'spmm.cpp',
  'spr.cpp',
  'sum_runs.cpp',
  'to_dense.cpp',
)
