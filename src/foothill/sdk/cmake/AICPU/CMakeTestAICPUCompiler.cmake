# Building the SDK has already shown that the compiler works.
set(CMAKE_AICPU_COMPILER_WORKS TRUE CACHE INTERNAL "")
