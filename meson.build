project(
  'npsparse',
  'c',
  'cpp',
  'cython',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.4',
  default_options: ['buildtype=release', 'cpp_std=c++17', 'warning_level=1'],
)

py = import('python').find_installation(pure: false)
cpp = meson.get_compiler('cpp')
root = include_directories('.')
threads = dependency('threads')

# A fused multiply-add rounds differently, and would change which entries cancel.
# Kernels move values of one type as words of the same width.
add_project_arguments('-ffp-contract=off', '-fno-strict-aliasing', language: 'cpp')

subdir('src/backend')
subdir('src/binding')
subdir('src/primitives')
subdir('src/io')
subdir('src/cpu')
subdir('src/sim')
subdir('src/ascend950')
subdir('src/ascend910b')
subdir('src/ascend')

install_subdir('npsparse', install_dir: py.get_install_dir(), exclude_directories: ['__pycache__'])
