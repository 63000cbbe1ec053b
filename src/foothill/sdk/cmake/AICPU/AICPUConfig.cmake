# find_package(AICPU) makes the language AICPU known, for project() or enable_language().
get_filename_component(FOOTHILL_SDK "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
