# find_package(tikicpulib) gives a target tikicpulib::<chip> for each chip. What links one may hold kernels.
if(TARGET foothill_tikicpulib)
  return()
endif()
get_filename_component(_sdk "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(foothill_tikicpulib INTERFACE IMPORTED GLOBAL)
set_target_properties(foothill_tikicpulib PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1;$<$<COMPILE_LANGUAGE:CXX>:FOOTHILL_TIKICPULIB>"
  INTERFACE_INCLUDE_DIRECTORIES "${_sdk}/include"
  INTERFACE_LINK_DIRECTORIES "${_sdk}/lib64"
  INTERFACE_LINK_LIBRARIES "${_sdk}/lib64/libascendcl.so")

include("${CMAKE_CURRENT_LIST_DIR}/Chips.cmake")
foreach(_chip IN LISTS FOOTHILL_CHIPS)
  add_library(tikicpulib::${_chip} ALIAS foothill_tikicpulib)
endforeach()

# Such projects give their kernels to the C++ compiler. This launcher hands the commands that define
# FOOTHILL_TIKICPULIB to bisheng, and runs all others as they are.
get_property(_launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "\"${_sdk}/bin/foothill-cpu-debug\" ${_launcher}")

# Targets that do not link one of the above still find the libraries by their plain names.
link_directories("${_sdk}/lib64")
