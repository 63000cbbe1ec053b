set(CMAKE_AICPU_COMPILER "${FOOTHILL_SDK}/bin/bisheng" CACHE FILEPATH "The compiler for the AI CPUs")
set(CMAKE_AICPU_COMPILER_ENV_VAR AICPU)
include(CMakeFindBinUtils)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeAICPUCompiler.cmake.in" "${CMAKE_PLATFORM_INFO_DIR}/CMakeAICPUCompiler.cmake" @ONLY)
