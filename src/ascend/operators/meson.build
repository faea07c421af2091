ascend_sources += files('scan.cpp', 'sort.cpp')
ascend950_sources += files('scan_950.cpp', 'sort_950.cpp')
