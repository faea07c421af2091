io_sources = files('lines.cpp', 'numbers.cpp', 'primitives.cpp')
