sim_sources += files(
  'arithmetic.cpp',
  'buffers.cpp',
  'cast.cpp',
  'copies.cpp',
  'cube.cpp',
  'global.cpp',
  'lanes.cpp',
  'pipes.cpp',
  'tpipe.cpp',
  'scalars.cpp',
  'selection.cpp',
  'sorting.cpp',
)
