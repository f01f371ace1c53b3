cli_sources = files(
  'command.c',
  'io.c',
  'main.c',
)

cli_deps = [
  support_dep,
  dependency('jansson'),
  dependency('popt'),
]
