structure_sources = files(
  'entries.cpp',
  'filter.cpp',
  'inspect.cpp',
  'keys.cpp',
  'merge.cpp',
  'reduce.cpp',
  'select_columns.cpp',
  'select_rows.cpp',
)
cpu_sources += structure_sources
ascend_sources += structure_sources + files('group_by_sorting.cpp', 'merge_by_counting.cpp')
