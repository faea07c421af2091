cpu_sources += files('products.cpp')
