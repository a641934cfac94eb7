cmake_minimum_required(VERSION 3.22)
project(waybill VERSION 0.3.0 LANGUAGES NONE)

option(WAYBILL_TESTS "Build the unit tests" OFF)
set(WAYBILL_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread or address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
include(cmake/Dependencies.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
# GCC 12 reports overlaps that do not exist in std::string concatenation, hence -Wno-restrict.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(WAYBILL_SANITIZE)
  add_compile_options(-fsanitize=${WAYBILL_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${WAYBILL_SANITIZE})
endif()

include(cmake/Layer.cmake)
waybill_layer(core PUBLIC fmt::fmt Threads::Threads PRIVATE ICU::uc ${CCTZ_LIBRARY})
waybill_layer(ports PUBLIC waybill_core)
waybill_layer(load PUBLIC waybill_ports PRIVATE nlohmann_json::nlohmann_json)
waybill_layer(sets PUBLIC waybill_load PRIVATE nlohmann_json::nlohmann_json)
waybill_layer(compare PUBLIC waybill_load)
waybill_layer(replicate PUBLIC waybill_load PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
waybill_layer(refresh PUBLIC waybill_sets waybill_compare)
waybill_layer(clickhouse PUBLIC waybill_ports PRIVATE CURL::libcurl ${ZSTD_LIBRARY})
waybill_layer(clickhouse/changes PUBLIC waybill_clickhouse)
target_link_libraries(waybill_clickhouse PRIVATE waybill_clickhouse_changes)
waybill_layer(mssql/tds PUBLIC waybill_core PRIVATE OpenSSL::SSL)
waybill_layer(mssql PUBLIC waybill_ports waybill_mssql_tds)
waybill_layer(mssql/changes PUBLIC waybill_mssql PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(waybill_mssql PRIVATE waybill_mssql_changes)
waybill_layer(mssql/refresh PUBLIC waybill_mssql)
waybill_layer(mariadb PUBLIC waybill_ports PRIVATE ${MARIADB_LIBRARY})
waybill_layer(mariadb/apply PUBLIC waybill_mariadb)
target_link_libraries(waybill_mariadb PRIVATE waybill_mariadb_apply)
waybill_layer(mariadb/replay PUBLIC waybill_mariadb_apply PRIVATE ${MARIADB_LIBRARY})
target_link_libraries(waybill_mariadb PRIVATE waybill_mariadb_replay)
waybill_layer(mariadb/binlog PUBLIC waybill_mariadb PRIVATE ${MARIADB_LIBRARY} ZLIB::ZLIB nlohmann_json::nlohmann_json)
waybill_layer(mariadb/statements PUBLIC waybill_mariadb_binlog)
waybill_layer(mariadb/changes PUBLIC waybill_mariadb_statements PRIVATE nlohmann_json::nlohmann_json)
# Its Server makes the change source.
target_link_libraries(waybill_mariadb PRIVATE waybill_mariadb_changes)
waybill_layer(manifest PUBLIC waybill_sets PRIVATE yaml-cpp nlohmann_json::nlohmann_json CURL::libcurl ICU::uc)
waybill_layer(dbt PUBLIC waybill_manifest waybill_refresh
              PRIVATE waybill_mssql_refresh waybill_clickhouse nlohmann_json::nlohmann_json)
waybill_layer(cli PUBLIC waybill_dbt waybill_replicate waybill_compare waybill_clickhouse waybill_mssql_refresh waybill_mariadb
              PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json prometheus-cpp::pull)

set(build_info ${PROJECT_BINARY_DIR}/build_info.cpp)
add_custom_target(build_info BYPRODUCTS ${build_info}
                  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
                          -DOUTPUT=${build_info} -P ${PROJECT_SOURCE_DIR}/cmake/WriteBuildInfo.cmake)

add_executable(waybill src/main.cpp ${build_info})
target_link_libraries(waybill PRIVATE waybill_cli)
include(cmake/Install.cmake)

if(WAYBILL_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
