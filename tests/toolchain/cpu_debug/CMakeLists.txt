# A kernel-launch project in its CPU mode: the kernel is a C++ file like any other.
cmake_minimum_required(VERSION 3.16)
project(cpu_debug CXX)
find_package(tikicpulib REQUIRED)

add_library(kernels SHARED kernels.cpp)
target_link_libraries(kernels PRIVATE tikicpulib::Ascend910B1)

# This one links no tikicpulib target, so the plain compiler builds it.
add_executable(main main.cpp)
target_include_directories(main PRIVATE $ENV{ASCEND_HOME_PATH}/include)
target_compile_options(main PRIVATE -g -O2 -std=c++17 -Wall -Werror)
target_link_libraries(main PRIVATE kernels ascendcl)
