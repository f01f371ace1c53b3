foreach name : ['containers', 'diagnostics', 'softfloat']
  test(name, executable('test_' + name, 'test_' + name + '.c',
                        dependencies: [support_dep, cmocka_dep]),
       suite: ['unit', 'support'])
endforeach
