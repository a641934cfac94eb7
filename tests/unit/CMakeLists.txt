find_package(GTest REQUIRED)

# One test program per layer, from the folder that mirrors it.
foreach(folder core ports load sets compare replicate clickhouse mssql/tds mssql mssql/changes mssql/refresh mariadb mariadb/binlog mariadb/statements manifest)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # Optimising test bodies triples their build time and tests nothing more.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE waybill_${name} GTest::gmock GTest::gtest_main OpenSSL::SSL)
  set_target_properties(${name}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()
