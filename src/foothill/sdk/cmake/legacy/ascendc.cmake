# The older way in: a project includes this after project(), and builds its kernels with ascendc_library().
get_filename_component(_foothill_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_foothill_here}/../../lib/cmake/ASC/ASCConfig.cmake")
enable_language(ASC)

if(SOC_VERSION)
  string(APPEND CMAKE_ASC_FLAGS " --npu-soc=${SOC_VERSION}")
endif()
