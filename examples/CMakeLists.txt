find_package(GTest CONFIG REQUIRED)
# Optimising these would take longer than running them.
add_compile_options(-O0)

foreach(name first_purchase threaded_host auction_house)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE bursar::bursar)
endforeach()

add_executable(sharded_backend sharded_backend.cpp)
target_link_libraries(sharded_backend PRIVATE bursar::caf)

add_executable(game_test game_test.cpp)
target_link_libraries(game_test PRIVATE bursar::bursar GTest::gtest_main)
