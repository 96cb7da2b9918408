# find_package(tensorflow CONFIG) gives the target tensorflow::tensorflow.
get_filename_component(_tailrace "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(tensorflow_INCLUDE_DIRS "${_tailrace}/include")
set(tensorflow_LIBRARIES "${_tailrace}/lib/libtensorflow.so.2")
unset(_tailrace)

if(NOT TARGET tensorflow::tensorflow)
  add_library(tensorflow::tensorflow SHARED IMPORTED)
  set_target_properties(tensorflow::tensorflow PROPERTIES
    IMPORTED_LOCATION "${tensorflow_LIBRARIES}"
    IMPORTED_SONAME libtensorflow.so.2
    INTERFACE_INCLUDE_DIRECTORIES "${tensorflow_INCLUDE_DIRS}")
endif()
