codegen_sources = files(
  'atomic.c',
  'body.c',
  'check/check.c',
  'check/decode.c',
  'check/hazards.c',
  'check/matrix_hazards.c',
  'check/ordering.c',
  'compile.c',
  'debug_info.c',
  'declarations.c',
  'emit.c',
  'float.c',
  'integer.c',
  'link.c', 'machine.c',
  'lld.cpp',
  'matrix.c',
  'memory.c',
  'metadata.c',
  'pair_floats.c',
  'repairs/combines.cpp',
  'repairs/dual_issue.cpp',
  'repairs/faults.c',
  'repairs/intervals.cpp',
  'repairs/lane_masks.cpp',
  'repairs/machine.cpp',
  'repairs/paths.cpp',
  'repairs/pipeline.cpp',
  'repairs/scalar_loads.cpp',
  'repairs/structure.cpp',
  'repairs/virtuals.cpp',
  'repairs/waits.cpp',
  'special.c',
  'stack.cpp',
  'variables.c',
  'wave.c',
)

# The table of targets, for those who need no more and link no LLVM.
targets_deps = [ir_dep, llvm_headers_dep, dependency('msgpack', 'msgpack-c')]
targets_dep = declare_dependency(
  link_with: static_library('targets', 'target.c', dependencies: targets_deps),
  dependencies: targets_deps)

codegen_deps = [targets_dep]
# It holds a copy of LLVM's allocator, which under ASan would poison memory that LLVM's own code uses.
spills = static_library('spills', 'repairs/spills.cpp', dependencies: codegen_deps,
                        cpp_args: ['-fno-rtti', '-fno-sanitize=address'])
codegen_dep = declare_dependency(
  link_with: static_library('codegen', codegen_sources, dependencies: codegen_deps,
                            cpp_args: '-fno-rtti', objects: spills.extract_all_objects(recursive: false)),
  dependencies: codegen_deps)
