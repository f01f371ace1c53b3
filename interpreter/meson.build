interpreter_sources = files()

interpreter_deps = [lower_dep, threads_dep]
interpreter_dep = declare_dependency(
  link_with: static_library('interpreter', interpreter_sources, dependencies: interpreter_deps),
  dependencies: interpreter_deps)
