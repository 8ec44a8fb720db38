# Lets `target` include the headers of the named source folders, and of no others.
function(bursar_may_include target)
  set(view ${PROJECT_BINARY_DIR}/views/${target})
  file(MAKE_DIRECTORY ${view})
  foreach(folder ${ARGN})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE ${view} ${PROJECT_SOURCE_DIR}/include)
endfunction()

# Makes the current folder's sources a part of the library: the target bursar_<folder>.
function(bursar_folder folder)
  cmake_parse_arguments(arg "" "" "SOURCES;USES;LINKS" ${ARGN})
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(bursar_${folder} OBJECT ${arg_SOURCES})
  bursar_may_include(bursar_${folder} ${folder} ${arg_USES})
  target_link_libraries(bursar_${folder} PRIVATE fmt::fmt Boost::headers ${arg_LINKS})
  target_compile_options(bursar_${folder} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  set_target_properties(bursar_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# Makes `target` a shared library that exports only the public API.
function(bursar_shared_library target)
  add_library(${target} SHARED)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  # A minor release may add fields to the public structs, so hosts rebuild for it.
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
