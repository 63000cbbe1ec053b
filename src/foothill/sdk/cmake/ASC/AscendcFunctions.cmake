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

  # Compiling the kernels writes their aclrtlaunch_*.h, so whatever links the library is compiled after it.
  set(headers "${CMAKE_BINARY_DIR}/include/${target}")
  file(MAKE_DIRECTORY "${headers}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:ASC>:--launch-headers=${headers}>")
  add_custom_target(${target}_launch_headers)
  add_dependencies(${target}_launch_headers ${target})
  add_library(${target}_launchers INTERFACE)
  add_dependencies(${target}_launchers ${target}_launch_headers)
  target_include_directories(${target}_launchers INTERFACE "${headers}")
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:${target}_launchers>)

  if(NOT type STREQUAL "OBJECT")
    include(GNUInstallDirs)
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    install(DIRECTORY "${headers}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  endif()
endfunction()

# A kernel binary for aclrtBinaryLoadFromFile, installed as fatbin/NAME/NAME.o.
function(ascendc_fatbin_library target)
  add_executable(${target} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  set_target_properties(${target} PROPERTIES
    SUFFIX .o
    LINKER_LANGUAGE ASC
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/fatbin/${target}")
  target_compile_options(${target} PRIVATE --aicore-only)
  target_link_options(${target} PRIVATE --aicore-only)
  install(FILES "$<TARGET_FILE:${target}>" DESTINATION "fatbin/${target}")
  include(GNUInstallDirs)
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
