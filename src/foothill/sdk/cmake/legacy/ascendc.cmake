# The older way in: a project includes this after project(), and builds its kernels with ascendc_library().
get_filename_component(_foothill_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_foothill_here}/../../lib/cmake/ASC/ASCConfig.cmake")
enable_language(ASC)

if(SOC_VERSION)
  string(APPEND CMAKE_ASC_FLAGS " --npu-soc=${SOC_VERSION}")
endif()

# What a project's host program links to get ACL.
if(NOT TARGET host_intf_pub)
  add_library(host_intf_pub INTERFACE)
  target_include_directories(host_intf_pub INTERFACE "${FOOTHILL_SDK}/include")
  target_link_libraries(host_intf_pub INTERFACE "${FOOTHILL_SDK}/lib64/libascendcl.so")
endif()
