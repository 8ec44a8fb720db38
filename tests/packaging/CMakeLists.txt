# A game that takes Bursar from an installation or, given BURSAR_GIT, by FetchContent.
cmake_minimum_required(VERSION 3.25)
project(game CXX)

if(BURSAR_GIT)
  include(FetchContent)
  FetchContent_Declare(bursar GIT_REPOSITORY ${BURSAR_GIT} GIT_TAG ${BURSAR_COMMIT})
  FetchContent_MakeAvailable(bursar)
else()
  find_package(bursar 1.1 REQUIRED)
  add_executable(sharded_backend sharded_backend.cpp)
  target_link_libraries(sharded_backend PRIVATE bursar::caf bursar::redis)
endif()

add_executable(game first_purchase.cpp)
target_link_libraries(game PRIVATE bursar::bursar)
