ascend_sources += files('scan.cpp', 'sort.cpp', 'spr.cpp', 'to_dense.cpp')
ascend950_sources += files('scan_950.cpp', 'sort_950.cpp', 'spr_950.cpp', 'to_dense_950.cpp')
ascend910b_sources += files(
  'convert_910b.cpp',
  'lines_910b.cpp',
  'scan_910b.cpp',
  'sort_910b.cpp',
  'spr_910b.cpp',
  'structure_910b.cpp',
  'to_dense_910b.cpp',
)
