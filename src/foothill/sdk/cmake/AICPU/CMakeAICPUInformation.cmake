include("${CMAKE_CURRENT_LIST_DIR}/../ASC/BishengLanguage.cmake")
foothill_language(AICPU aicpu)
