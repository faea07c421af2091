backend_sources = files('block_cache.cpp', 'registry.cpp')
