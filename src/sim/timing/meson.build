sim_sources += files('caches.cpp', 'clocks.cpp', 'launches.cpp', 'warps.cpp')
