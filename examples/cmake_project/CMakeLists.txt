cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(tiled_add LANGUAGES ASC CXX)

add_library(kernels STATIC tiled_add.asc)
target_compile_options(kernels PRIVATE --npu-arch=dav-2201)

add_executable(check main.cpp)
target_include_directories(check PRIVATE $ENV{ASCEND_HOME_PATH}/include)
target_link_libraries(check PRIVATE kernels)

enable_testing()
foreach(length 1 1000 123457)
  add_test(NAME length_${length} COMMAND check ${length})
endforeach()
