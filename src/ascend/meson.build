subdir('products')
subdir('operators')
