cmocka_dep = dependency('cmocka')

subdir('support')
