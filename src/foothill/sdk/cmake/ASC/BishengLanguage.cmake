include(CMakeCommonLanguageInclude)

# Describes a language that bisheng compiles with `-x name`.
macro(foothill_language language name)
  set(CMAKE_${language}_OUTPUT_EXTENSION .o)
  set(CMAKE_INCLUDE_FLAG_${language} -I)
  set(CMAKE_${language}_COMPILE_OPTIONS_PIC -fPIC)
  set(CMAKE_${language}_LINKER_WRAPPER_FLAG "-Wl,")
  set(CMAKE_${language}_LINKER_WRAPPER_FLAG_SEP ",")
  set(CMAKE_SHARED_LIBRARY_SONAME_${language}_FLAG "-Wl,-soname,")
  foreach(kind EXECUTABLE SHARED_LIBRARY)
    set(CMAKE_${kind}_RUNTIME_${language}_FLAG "-Wl,-rpath,")
    set(CMAKE_${kind}_RUNTIME_${language}_FLAG_SEP ":")
  endforeach()

  set(CMAKE_${language}_FLAGS_INIT "$ENV{${language}FLAGS}")
  set(CMAKE_${language}_FLAGS_DEBUG_INIT "-g -O0")
  foreach(configuration RELEASE RELWITHDEBINFO MINSIZEREL)
    set(CMAKE_${language}_FLAGS_${configuration}_INIT "-O2 -DNDEBUG")
  endforeach()
  cmake_initialize_per_config_variable(CMAKE_${language}_FLAGS "Flags for bisheng")

  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
    set(CMAKE_DEPFILE_FLAGS_${language} "-MD -MT <DEP_TARGET> -MF <DEP_FILE>")
    set(CMAKE_${language}_DEPFILE_FORMAT gcc)
    set(CMAKE_${language}_DEPENDS_USE_COMPILER TRUE)
  endif()

  set(link "<CMAKE_${language}_COMPILER> <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
  set(CMAKE_${language}_COMPILE_OBJECT
    "<CMAKE_${language}_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -x ${name} -c <SOURCE> -o <OBJECT>")
  set(CMAKE_${language}_LINK_EXECUTABLE "${link} <FLAGS>")
  set(CMAKE_${language}_CREATE_SHARED_LIBRARY "${link} -shared <SONAME_FLAG><TARGET_SONAME>")
  set(CMAKE_${language}_CREATE_SHARED_MODULE "${link} -shared")
  set(CMAKE_${language}_CREATE_STATIC_LIBRARY "<CMAKE_COMMAND> -E remove <TARGET>" "<CMAKE_AR> rcs <TARGET> <OBJECTS>")
  unset(link)

  # Targets of every language find the ACL headers' libraries by their plain names.
  link_directories("${FOOTHILL_SDK}/lib64")
  set(CMAKE_${language}_INFORMATION_LOADED TRUE)
endmacro()
