# waybill_layer(<folder> <target_link_libraries arguments>...)
#
# Makes src/<folder> the library waybill_<folder>. Its include root links to that folder's files alone, and
# not to its subfolders, so including a layer that is not among the dependencies fails to compile.
function(waybill_layer folder)
  string(REPLACE "/" "_" name ${folder})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(REMOVE_RECURSE ${root})
  file(MAKE_DIRECTORY ${root}/${folder})
  # Sources too, since a Highway kernel includes itself once for each instruction set.
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
       ${PROJECT_SOURCE_DIR}/src/${folder}/*.h ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${file} ${root}/${file} SYMBOLIC)
  endforeach()

  list(TRANSFORM files PREPEND src/)
  add_library(waybill_${name} STATIC ${files})
  target_include_directories(waybill_${name} PUBLIC ${root})
  target_link_libraries(waybill_${name} ${ARGN})

  # Compiling a layer as one unit instantiates each template once, which more than halves the build and the
  # lint. So even private names must differ within a layer. The kernels of core include themselves once for
  # each instruction set, and go one by one.
  if(NOT name STREQUAL core)
    set_target_properties(waybill_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()
