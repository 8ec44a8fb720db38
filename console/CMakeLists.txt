# The console's files become text in the command.
find_file(BURSAR_CHART_JS javascript/chart.js/chart.min.js PATH_SUFFIXES share PATHS /usr/share REQUIRED)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
foreach(path ${page_files} ${BURSAR_CHART_JS})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  get_filename_component(name ${path} NAME)
  file(READ ${path} text)
  string(APPEND page_list "      {\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/generated/page_files.cpp)
file(CONFIGURE OUTPUT ${page_source} @ONLY CONTENT [=[
#include <array>

#include "console/files.hpp"

std::span<const bursar::console::page_file> bursar::console::page_files() {
  static const auto all = std::to_array<page_file>({
@page_list@  });
  return all;
}
]=])
bursar_folder(console SOURCES ${page_source})
target_compile_options(bursar_console PRIVATE -Wno-overlength-strings)
