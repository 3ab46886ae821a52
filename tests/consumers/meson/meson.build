project('app', 'c')

table = custom_target('kernels',
  input: 'cukiln.json',
  output: ['kernels.c', 'kernels.h'],
  depfile: 'kernels.d',
  command: [find_program('cukiln'), 'build', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@', '--quiet'])
executable('app', 'main.c', table, dependencies: dependency('cukiln'))
