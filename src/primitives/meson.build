backend_sources += files(
  'fused/primitives.cpp',
  'pool.cpp',
  'products/spgemm.cpp',
  'products/spmm.cpp',
  'products/spr.cpp',
  'products/triangular.cpp',
  'structure/entries.cpp',
  'structure/filter.cpp',
  'structure/group.cpp',
  'structure/inspect.cpp',
  'structure/merge.cpp',
  'structure/reduce.cpp',
  'structure/scan.cpp',
  'structure/select_columns.cpp',
  'structure/select_rows.cpp',
  'structure/to_dense.cpp',
)

# On cpu dense arrays are NumPy's own, and nothing falls back on counting.
ascend_sources = files(
  'dense/add_scaled.cpp',
  'dense/cast.cpp',
  'dense/copy.cpp',
  'dense/map.cpp',
  'dense/reduce.cpp',
  'dense/select.cpp',
  'dense/whole_arrays.cpp',
  'fused/rows.cpp',
  'fused/sparse_products.cpp',
  'products/spgemm_bound.cpp',
  'structure/merge_by_counting.cpp',
)
