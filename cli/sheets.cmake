# The readers of sheets, which the fuzzer needs without the command.
find_library(BURSAR_CSV csv REQUIRED)
set(sheet_sources catalog/columns.cpp catalog/sheet.cpp catalog/times.cpp cells.cpp csv.cpp payout/sheet.cpp)
list(TRANSFORM sheet_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(bursar_sheets STATIC ${sheet_sources})
bursar_may_include(bursar_sheets cli economy codec metrics)
target_link_libraries(bursar_sheets PRIVATE absl::flat_hash_set absl::strings absl::time Boost::headers fmt::fmt ${BURSAR_CSV}
  PUBLIC tomlplusplus::tomlplusplus)
