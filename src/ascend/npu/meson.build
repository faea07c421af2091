# Builds the backends for real cards with CANN's compiler, one library for each chip.

fs = import('fs')

cann = run_command(
  py,
  ['-c', 'import os; print(os.environ.get("ASCEND_HOME_PATH", ""))'],
  check: true,
).stdout().strip()
bisheng_path = cann / host_machine.cpu_family() + '-linux' / 'ccec_compiler' / 'bin' / 'bisheng'

ascend = get_option('ascend').require(
  cann != '' and fs.is_file(bisheng_path),
  error_message: 'found no ' + bisheng_path + ' under ASCEND_HOME_PATH; source the set_env.sh of CANN',
)
if not ascend.allowed()
  subdir_done()
endif
bisheng = find_program(bisheng_path)

npu_args = [
  '-std=c++17',
  '-O3',
  '-fPIC',
  '-fvisibility=hidden',
  '-ffp-contract=off',
  '-fno-strict-aliasing',
  '-DNDEBUG',
  '-DASCENDC_DUMP=0',
  '-I' + meson.project_source_root(),
  '-I' + cann / 'include',
]

# Strings pass between this library and the binding, which the host compiler builds.
string_abi = cpp.get_define('_GLIBCXX_USE_CXX11_ABI', prefix: '#include <string>')
if string_abi != ''
  npu_args += '-D_GLIBCXX_USE_CXX11_ABI=' + string_abi
endif

# By default the 950 flushes subnormals and approximates division and square roots.
exact_arithmetic = {'3510': ['--cce-ftz=false', '--cce-prec-div=true', '--cce-prec-sqrt=true']}

foreach name, chip : ascend_chips
  arch = '--npu-arch=dav-' + chip['arch']
  probe = [
    [bisheng, '-std=c++17', '-fPIC', arch, '-o', meson.current_build_dir() / 'probe.o'],
    ['-c', '--asc-aicore-lang', files('probe.cpp')],
  ]

  # An older CANN knows only the older chips.
  outcome = run_command(probe, check: false)
  if outcome.returncode() != 0
    warning('No kernels for the Ascend', name, 'as bisheng fails with', arch, outcome.stderr())
    continue
  endif

  chip_args = [arch, chip['macro']]
  foreach flag : exact_arithmetic.get(chip['arch'], [])
    if run_command(probe[0], flag, probe[1], check: false).returncode() == 0
      chip_args += flag
    else
      warning('bisheng lacks', flag, 'so float32 results may differ more from the host')
    endif
  endforeach

  objects = []
  foreach source : chip['sources']
    # Numbered, because folders share file names.
    object = '@0@_@1@_@2@.o'.format(name, objects.length(), fs.stem(source))
    objects += custom_target(
      input: source,
      output: object,
      depfile: object + '.d',
      command: [
        [bisheng, npu_args, chip_args, '-MD', '-MT', '@OUTPUT@', '-MF', '@DEPFILE@'],
        ['-o', '@OUTPUT@', '-c', '--asc-aicore-lang', '@INPUT@'],
      ],
    )
  endforeach

  # bisheng adds CANN's libraries itself.
  npu_backend = custom_target(
    input: objects,
    output: '_backend_npu' + name + '.so',
    command: [bisheng, '-shared', '-fPIC', arch, '-o', '@OUTPUT@', '@INPUT@'],
    install: true,
    install_dir: py.get_install_dir(subdir: 'npsparse'),
    install_tag: 'python-runtime',
  )
endforeach

if ascend.enabled() and not is_variable('npu_backend')
  error('bisheng compiles for none of the supported chips')
endif
