codegen_sources = files()

codegen_deps = [ir_dep, llvm_headers_dep, dependency('msgpack', 'msgpack-c')]
codegen_dep = declare_dependency(
  link_with: static_library('codegen', codegen_sources, dependencies: codegen_deps,
                            cpp_args: '-fno-rtti'),
  dependencies: codegen_deps)
