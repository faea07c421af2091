cpu_sources += files('convert.cpp')
cpu_isa_sources += files('ranges.cpp')
