cmake_minimum_required(VERSION 3.16)
project(list_kernels C)

find_package(ptx2gfx 1.0 REQUIRED)
add_executable(list_kernels ../list_kernels.c)
ptx2gfx_add_code_object(list_kernels kernels INPUTS ../../corpus/examples/saxpy.ptx ARCH gfx1100 gfx942)
target_link_libraries(list_kernels ptx2gfx::loader)
