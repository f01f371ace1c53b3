emulator_sources = files(
  'arithmetic.c',
  'atomic.c',
  'control.c',
  'decode.c',
  'dispatch.c',
  'executable.c',
  'hsa.c',
  'lanes.c',
  'matrix.c',
  'memory.c',
  'operands.c',
  'scalar.c',
  'vector.c',
  'wave.c',
)

emulator_deps = [support_dep, threads_dep, llvm_headers_dep, dependency('libelf')]
emulator_library = static_library('emulator', emulator_sources, dependencies: emulator_deps)
emulator_dep = declare_dependency(link_with: emulator_library, dependencies: emulator_deps)
