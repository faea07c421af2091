backend_sources += files(
  'structure/entries.cpp',
  'structure/filter.cpp',
  'structure/inspect.cpp',
  'structure/keys.cpp',
  'structure/merge.cpp',
  'structure/reduce.cpp',
  'structure/select_columns.cpp',
  'structure/select_rows.cpp',
)

# On cpu dense arrays are NumPy's own, and no step needs these generic versions.
ascend_sources = files(
  'dense/cast.cpp',
  'dense/copy.cpp',
  'dense/map.cpp',
  'dense/reduce.cpp',
  'dense/select.cpp',
  'products/spgemm_by_counting.cpp',
  'products/spmm.cpp',
  'products/spr.cpp',
  'structure/group.cpp',
  'structure/merge_by_counting.cpp',
  'structure/scan.cpp',
  'structure/sort.cpp',
  'structure/to_dense.cpp',
)
