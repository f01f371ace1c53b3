codegen_sources = files(
  'atomic.c',
  'body.c',
  'compile.c',
  'debug_info.c',
  'declarations.c',
  'emit.c',
  'float.c',
  'integer.c',
  'link.c',
  'lld.cpp',
  'matrix.c',
  'memory.c',
  'metadata.c',
  'pair_floats.c',
  'repairs/combines.cpp',
  'repairs/faults.c',
  'repairs/machine.cpp',
  'repairs/pipeline.cpp',
  'repairs/structure.cpp',
  'repairs/virtuals.cpp',
  'repairs/waits.cpp',
  'special.c',
  'stack.cpp',
  'target.c',
  'variables.c',
  'wave.c',
)

codegen_deps = [ir_dep, llvm_headers_dep, dependency('msgpack', 'msgpack-c')]
codegen_dep = declare_dependency(
  link_with: static_library('codegen', codegen_sources, dependencies: codegen_deps,
                            cpp_args: '-fno-rtti'),
  dependencies: codegen_deps)
