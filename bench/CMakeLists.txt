find_package(CLI11 CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bursar_bench EXCLUDE_FROM_ALL ${sources})
bursar_may_include(bursar_bench bench tests cli economy codec metrics persistence books)
target_compile_definitions(bursar_bench PRIVATE BURSAR_COMMAND="$<TARGET_FILE:bursar_cli>")
target_link_libraries(bursar_bench PRIVATE bursar_allocator bursar_test_processes bursar_internals absl::int128 absl::strings
  absl::time Boost::headers CLI11::CLI11 fmt::fmt prometheus-cpp::core ${BURSAR_HIREDIS} ${BURSAR_MYSQLCPPCONN})
add_dependencies(bursar_bench bursar_cli)
