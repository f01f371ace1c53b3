cli_sources = files(
  'arguments.c',
  'buffer.c',
  'check.c',
  'command.c',
  'compile.c',
  'element.c',
  'extract.c',
  'info.c',
  'info_text.c',
  'io.c',
  'json.c',
  'launch.c',
  'launch_options.c',
  'main.c',
  'npy.c',
  'registers.c',
  'run.c',
  'trace.c',
  'translation.c',
)

cli_deps = [
  device_dep,
  dependency('jansson'),
  dependency('popt'),
]
