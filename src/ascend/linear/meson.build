ascend_sources += files('pack_weight.cpp')
ascend_cube_sources += files('linear.cpp')
