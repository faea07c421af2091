ascend_sources += files('scan.cpp', 'sort.cpp', 'spr.cpp', 'to_dense.cpp')
ascend950_sources += files('scan_950.cpp', 'sort_950.cpp', 'spr_950.cpp')
