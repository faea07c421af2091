ascend_sources += files('spgemm.cpp', 'spmm.cpp')
ascend950_sources += files('spgemm_950.cpp', 'spmm_950.cpp')
ascend910b_sources += files('spgemm_910b.cpp', 'spgemm_vector_910b.cpp', 'spmm_910b.cpp')
