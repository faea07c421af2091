numpy_include = run_command(
  py,
  ['-c', 'import numpy; print(numpy.get_include())'],
  check: true,
).stdout().strip()

# By flag, because meson refuses an include directory in a virtual environment under the source tree.
numpy = declare_dependency(
  compile_args: [
    '-isystem', numpy_include,
    '-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION',
    '-DNPY_TARGET_VERSION=NPY_1_25_API_VERSION',
  ],
)

py.extension_module(
  '_core',
  '_core.pyx',
  include_directories: root,
  dependencies: [numpy, dependency('dl')],
  override_options: ['cython_language=cpp', 'optimization=2'],
  install: true,
  subdir: 'npsparse',
)
