# waybill_layer(<folder> <target_link_libraries arguments>...)
#
# Makes src/<folder> the library waybill_<folder>. Its include root holds a link to that folder alone,
# so including a layer that is not among the dependencies fails to compile.
function(waybill_layer folder)
  string(REPLACE "/" "_" name ${folder})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${root}/${folder} SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  add_library(waybill_${name} STATIC ${sources})
  target_include_directories(waybill_${name} PUBLIC ${root})
  target_link_libraries(waybill_${name} ${ARGN})

  # Compiling a layer as one unit instantiates each template once, which more than halves the build and the
  # lint. So even private names must differ within a layer. The kernels of core include themselves once for
  # each instruction set, and go one by one.
  if(NOT name STREQUAL core)
    set_target_properties(waybill_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()
