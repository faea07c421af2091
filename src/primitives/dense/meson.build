# On cpu, dense arrays are NumPy's own.
ascend_sources += files('cast.cpp', 'copy.cpp', 'map.cpp', 'reduce.cpp', 'select.cpp')
