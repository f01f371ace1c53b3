interpreter_sources = files(
  'access.c',
  'barriers.c',
  'code.c',
  'execute.c',
  'findings.c',
  'frames.c',
  'heap.c',
  'inspect.c',
  'knowledge.c',
  'launch.c',
  'meetings.c',
  'ordering.c',
  'places.c',
  'races.c',
  'undefined.c',
  'variables.c',
)

interpreter_deps = [lower_dep, threads_dep]
interpreter_dep = declare_dependency(
  link_with: static_library('interpreter', interpreter_sources, dependencies: interpreter_deps),
  dependencies: interpreter_deps)
