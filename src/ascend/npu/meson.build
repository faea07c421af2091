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
steps = [py, '-S', files('steps.py')]

npu_args = [
  '-std=c++17',
  '-O3',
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

# Clang's flags, which bisheng does not document. The kernels are right without them.
clang_args = ['-fvisibility=hidden', '-ffp-contract=off', '-fno-strict-aliasing']

# By default the 950 flushes subnormals and approximates division and square roots.
exact_arithmetic = {'3510': ['--cce-ftz=false', '--cce-prec-div=true', '--cce-prec-sqrt=true']}

npu_backends = []
foreach name, chip : ascend_chips
  compiler = [bisheng, '-fPIC', '--npu-arch=dav-' + chip['arch']]
  chip_args = npu_args + chip['macro']
  exact_args = exact_arithmetic.get(chip['arch'], [])
  required = name in get_option('chips') ? ['--required'] : []

  probe_log = meson.current_build_dir() / name + '_probe.log'
  probe_args = [files('probe.cpp'), probe_log]
  foreach flag : chip_args
    probe_args += '--flag=' + flag
  endforeach
  foreach flag : clang_args + exact_args
    probe_args += '--optional=' + flag
  endforeach
  probe = run_command(steps, 'probe', probe_args, '--command', compiler, check: false)
  found_args = probe.stdout().split()

  success = 'built with ' + ' '.join(found_args)
  foreach flag : exact_args
    if flag not in found_args
      success += '; bisheng lacks ' + flag + ', so float32 results may differ more from the host'
      break
    endif
  endforeach

  parts = []
  if probe.returncode() == 0
    message('Ascend', name, 'will be', success)
    foreach source : chip['sources']
      # Numbered, because folders share file names.
      stem = '@0@_@1@_@2@'.format(name, parts.length(), fs.stem(source))
      parts += custom_target(
        input: source,
        output: [stem + '.o', stem + '.log'],
        depfile: stem + '.d',
        command: [
          [steps, 'compile', '@OUTPUT0@', required, '--command', compiler, chip_args],
          ['-MD', '-MT', '@OUTPUT0@', '-MF', '@DEPFILE@', '-o', '@OUTPUT0@'],
          ['-c', found_args, '@INPUT@'],
        ],
      )
    endforeach
  elif required.length() > 0
    error('bisheng cannot build for the Ascend', name, 'which -Dchips asks for:', probe.stderr())
  else
    warning('No kernels for the Ascend', name + ':', probe.stderr())
    parts += probe_log
  endif

  # bisheng adds CANN's libraries itself.
  npu_backends += custom_target(
    input: parts,
    output: ['_backend_npu' + name + '.so', '_backend_npu' + name + '.log'],
    command: [
      [steps, 'link', '@OUTPUT0@', '@INPUT@', required, '--success', success],
      ['--command', compiler, '-shared'],
    ],
    install: true,
    install_dir: py.get_install_dir(subdir: 'npsparse'),
    install_tag: 'python-runtime',
  )
endforeach

if ascend.enabled()
  custom_target(
    input: npu_backends,
    output: 'any_chip',
    command: [steps, 'any', '@OUTPUT@', '@INPUT@'],
    build_by_default: true,
  )
endif
