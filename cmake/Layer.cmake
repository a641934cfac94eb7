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

  # Parsing these once saves a third of the build. `./dev lint` goes without, and so finds missing includes.
  if(name STREQUAL core)
    target_precompile_headers(waybill_core PRIVATE <algorithm> <chrono> <functional> <map> <memory> <mutex>
                              <optional> <set> <span> <string> <vector> <fmt/core.h>)
  else()
    target_precompile_headers(waybill_${name} REUSE_FROM waybill_core)
  endif()
endfunction()
