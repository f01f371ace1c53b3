project('list_kernels', 'c')

kernels = custom_target(
  input: '../../corpus/examples/saxpy.ptx', output: 'kernels.h', depfile: 'kernels.d',
  command: [find_program('ptx2gfx'), 'compile', '@INPUT@', '--arch', 'gfx1100,gfx942',
            '--embed', 'header', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@'])
executable('list_kernels', '../list_kernels.c', kernels, dependencies: dependency('ptx2gfx-loader'))
