find_package(CLI11 CONFIG REQUIRED)
include(sheets.cmake)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/catalog.toml)
file(READ ${PROJECT_SOURCE_DIR}/config/catalog.toml sample_catalog)
file(CONFIGURE OUTPUT generated/built_in.hpp @ONLY CONTENT [=[
#pragma once
namespace bursar::cli {
inline constexpr const char* version = "@PROJECT_VERSION@";
inline constexpr const char* sample_catalog = R"toml(@sample_catalog@)toml";
}
]=])

# The tests and the benchmark start their servers with it too.
add_library(bursar_local_server STATIC local_server.cpp posix.cpp)
bursar_may_include(bursar_local_server cli codec)
target_link_libraries(bursar_local_server PRIVATE absl::strings fmt::fmt)

# A request is many small allocations that another thread frees, at which glibc's allocator is slow. The library
# leaves the choice to its host, and a sanitizer brings its own.
add_library(bursar_allocator INTERFACE)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_library(BURSAR_JEMALLOC jemalloc REQUIRED)
  target_link_libraries(bursar_allocator INTERFACE ${BURSAR_JEMALLOC})
  target_sources(bursar_allocator INTERFACE allocator.cpp)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(allocator|local_server|posix).cpp$")
list(REMOVE_ITEM sources ${sheet_sources})
add_executable(bursar_cli ${sources})
bursar_may_include(bursar_cli cli economy codec metrics persistence books events actors gateway)
target_include_directories(bursar_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(bursar_cli PRIVATE bursar_allocator bursar_local_server bursar_gateway bursar_console
  bursar_redis_sink bursar_sheets bursar_internals absl::flat_hash_map absl::flat_hash_set absl::int128 absl::node_hash_map absl::strings absl::time Boost::headers
  CLI11::CLI11 fmt::fmt prometheus-cpp::core)
# As one file, so that CLI11 is compiled once.
set_target_properties(bursar_cli PROPERTIES OUTPUT_NAME bursar UNITY_BUILD_BATCH_SIZE 0)
