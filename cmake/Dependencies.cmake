# Finds the compiler and the libraries, and reports all that is missing in one message.

function(stop_for_lack_of)
  list(JOIN ARGN ", " missing)
  file(STRINGS ${PROJECT_SOURCE_DIR}/packaging/build-packages.txt packages)
  list(JOIN packages " " packages)
  # CMake does not wrap a line that starts with a space.
  message(FATAL_ERROR " waybill cannot be built without ${missing}.\n"
                      " On Debian or Ubuntu, this installs all that it needs:\n"
                      "   sudo apt-get install ${packages}\n")
endfunction()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  # So that the next attempt looks again.
  unset(CMAKE_CXX_COMPILER CACHE)
  stop_for_lack_of("a C++ compiler")
endif()
enable_language(CXX)

find_package(Threads QUIET)
find_package(fmt QUIET)
find_package(ICU QUIET COMPONENTS uc)
find_package(OpenSSL 3 QUIET)
find_package(ZLIB QUIET)
find_package(CURL QUIET)
find_package(yaml-cpp QUIET)
find_package(nlohmann_json QUIET)
find_package(CLI11 QUIET)
find_package(prometheus-cpp QUIET)
find_library(CCTZ_LIBRARY cctz)
find_library(ZSTD_LIBRARY zstd)
find_library(MARIADB_LIBRARY mariadb)
find_path(MARIADB_INCLUDE_DIR mariadb_version.h PATH_SUFFIXES mariadb)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)

set(missing)
foreach(result Threads_FOUND fmt_FOUND ICU_FOUND OpenSSL_FOUND ZLIB_FOUND CURL_FOUND yaml-cpp_FOUND
               nlohmann_json_FOUND CLI11_FOUND prometheus-cpp_FOUND CCTZ_LIBRARY ZSTD_LIBRARY MARIADB_LIBRARY
               MARIADB_INCLUDE_DIR XXHASH_INCLUDE_DIR HIGHWAY_INCLUDE_DIR)
  if(NOT ${result})
    string(REGEX REPLACE "_(FOUND|LIBRARY|INCLUDE_DIR)$" "" library ${result})
    string(TOLOWER ${library} library)
    list(APPEND missing ${library})
  endif()
endforeach()
if(missing)
  list(REMOVE_DUPLICATES missing)
  stop_for_lack_of(${missing})
endif()
include_directories(SYSTEM ${MARIADB_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${HIGHWAY_INCLUDE_DIR})
