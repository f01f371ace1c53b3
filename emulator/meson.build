emulator_sources = files()

emulator_deps = [support_dep, threads_dep, llvm_headers_dep, dependency('libelf')]
emulator_dep = declare_dependency(
  link_with: static_library('emulator', emulator_sources, dependencies: emulator_deps),
  dependencies: emulator_deps)
