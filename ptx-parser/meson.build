ptx_parser_sources = files(
  'isa.c',
)

ptx_parser_dep = declare_dependency(
  link_with: static_library('ptx-parser', ptx_parser_sources, dependencies: support_dep),
  dependencies: support_dep)
