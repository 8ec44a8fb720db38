cmake_minimum_required(VERSION 3.25)
project(bursar VERSION 2.0.0 LANGUAGES CXX
  DESCRIPTION "An economy engine that keeps players' currencies and items right")

option(BURSAR_BUILD_CLI "Build the bursar command" ${PROJECT_IS_TOP_LEVEL})
option(BURSAR_BUILD_REDIS "Build bursar::redis, which the command needs" ${BURSAR_BUILD_CLI})
option(BURSAR_BUILD_TESTS "Build the tests, the examples and the benchmark" OFF)
set(BURSAR_DRIVER mysql CACHE STRING "mysql for MySQL Connector/C++ (GPL), or mariadb for MariaDB Connector/C (LGPL)")
option(BURSAR_WERROR "Compile with many warnings, as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Most of a file's time goes into the headers that they all read. So the names in a folder's anonymous namespaces
# must differ.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
if(BURSAR_WERROR)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Werror)
  add_link_options(LINKER:--no-undefined)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

bursar_shared_library(bursar)
add_library(bursar::bursar ALIAS bursar)
target_compile_features(bursar PUBLIC cxx_std_20)
target_include_directories(bursar PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(bursar PUBLIC Threads::Threads)

# For a host that includes <bursar/actor.hpp>.
add_library(bursar_caf INTERFACE)
add_library(bursar::caf ALIAS bursar_caf)
target_link_libraries(bursar_caf INTERFACE bursar caf_core)
set_target_properties(bursar_caf PROPERTIES EXPORT_NAME caf)

# The same code with nothing hidden, for the command and the benchmark.
add_library(bursar_internals STATIC EXCLUDE_FROM_ALL)
target_include_directories(bursar_internals INTERFACE include)
target_link_libraries(bursar_internals PUBLIC Threads::Threads)

set(folders economy codec metrics persistence drivers books events actors nodes)
foreach(folder ${folders})
  add_subdirectory(${folder})
  target_link_libraries(bursar PRIVATE bursar_${folder})
  target_link_libraries(bursar_internals PRIVATE bursar_${folder})
endforeach()
if(BURSAR_BUILD_REDIS)
  add_subdirectory(events/redis redis)
endif()
if(BURSAR_BUILD_CLI)
  add_subdirectory(console)
  add_subdirectory(gateway)
  add_subdirectory(cli)
endif()
if(BURSAR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  # Its baseline is written for Connector/C++.
  if(BURSAR_DRIVER STREQUAL "mysql")
    add_subdirectory(bench)
  endif()
endif()
if(BURSAR_BUILD_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/install.cmake)
