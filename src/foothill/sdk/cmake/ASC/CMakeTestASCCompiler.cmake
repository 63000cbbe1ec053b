# Building the SDK has already shown that the compiler works.
set(CMAKE_ASC_COMPILER_WORKS TRUE CACHE INTERNAL "")
