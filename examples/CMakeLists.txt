find_package(GTest CONFIG REQUIRED)

add_executable(first_purchase first_purchase.cpp)
target_link_libraries(first_purchase PRIVATE bursar::bursar)

add_executable(threaded_host threaded_host.cpp)
target_link_libraries(threaded_host PRIVATE bursar::bursar)

add_executable(sharded_backend sharded_backend.cpp)
target_link_libraries(sharded_backend PRIVATE bursar::caf)

add_executable(game_test game_test.cpp)
target_link_libraries(game_test PRIVATE bursar::bursar GTest::gtest_main)
