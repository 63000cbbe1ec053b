include_guard(GLOBAL)

function(ascendc_library target type)
  string(TOUPPER "${type}" type)
  add_library(${target} ${type} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
  target_include_directories(${target} INTERFACE "${FOOTHILL_SDK}/include")
  target_link_directories(${target} INTERFACE "${FOOTHILL_SDK}/lib64")
  target_link_libraries(${target} INTERFACE "${FOOTHILL_SDK}/lib64/libascendcl.so")
  if(NOT type STREQUAL "OBJECT")
    include(GNUInstallDirs)
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  endif()
endfunction()

function(ascendc_fatbin_library target)
  message(FATAL_ERROR "unsupported: Foothill lacks ascendc_fatbin_library")
endfunction()

function(ascendc_compile_definitions target scope)
  target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()

function(ascendc_include_directories target scope)
  target_include_directories(${target} ${scope} ${ARGN})
endfunction()

# Options are for the device, and those after -forward-options-to-host-compiler for the host.
function(ascendc_compile_options target scope)
  list(TRANSFORM ARGN REPLACE "^-forward-options-to-host-compiler$" "-Xaicore-end -Xhost-start")
  list(JOIN ARGN " " options)
  target_compile_options(${target} ${scope} "$<$<COMPILE_LANGUAGE:ASC>:SHELL:-Xaicore-start ${options} -Xhost-end>")
endfunction()
