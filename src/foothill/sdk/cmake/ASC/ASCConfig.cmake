# find_package(ASC) makes the language ASC known, for project() or enable_language().
get_filename_component(FOOTHILL_SDK "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

if(NOT ASCEND_CANN_PACKAGE_PATH)
  set(ASCEND_CANN_PACKAGE_PATH "${FOOTHILL_SDK}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/AscendcFunctions.cmake")
