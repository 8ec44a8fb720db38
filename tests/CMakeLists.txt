find_package(GTest CONFIG REQUIRED)
# Debian's own, which sees the python3-* packages.
find_program(BURSAR_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(BURSAR_MARIADBD mariadbd HINTS /usr/sbin REQUIRED)
set(BURSAR_MYSQLD "" CACHE FILEPATH "A MySQL 8.4 mysqld, to test beside MariaDB")

add_library(bursar_test_processes STATIC support/process.cpp)
bursar_may_include(bursar_test_processes tests cli codec)
target_link_libraries(bursar_test_processes PUBLIC bursar_local_server)

add_executable(bursar_test_server support/server_main.cpp)
bursar_may_include(bursar_test_server cli codec)
target_link_libraries(bursar_test_server PRIVATE bursar_local_server bursar_internals)

add_library(bursar_wrong_clock MODULE support/wrong_clock.cpp)

add_executable(bursar_migrating_host support/migrating_host.cpp)
target_link_libraries(bursar_migrating_host PRIVATE bursar::bursar)

# Shared, or the tests' unoptimised copies of the standard templates would replace the engine's.
add_library(bursar_under_test SHARED)
list(TRANSFORM folders PREPEND bursar_ OUTPUT_VARIABLE objects)
target_link_libraries(bursar_under_test PRIVATE ${objects})
target_link_options(bursar_under_test PRIVATE LINKER:-Bsymbolic-functions)

function(bursar_test_program name)
  add_executable(${name} ${ARGN} support/game.cpp support/moves.cpp support/server.cpp support/workload.cpp)
  bursar_may_include(${name} tests economy codec metrics persistence books events actors nodes cli examples)
  target_compile_definitions(${name} PRIVATE BURSAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE bursar_test_processes bursar_under_test absl::int128 absl::node_hash_map absl::strings
    absl::time Boost::headers fmt::fmt GTest::gmock GTest::gtest_main prometheus-cpp::core ${BURSAR_CAF_CORE})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS actors/*.cpp books/*.cpp codec/*.cpp economy/*.cpp nodes/*.cpp persistence/*.cpp)
bursar_test_program(bursar_tests ${sources})
# Optimising these would take longer than running them.
target_compile_options(bursar_tests PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS simulation/*.cpp)
bursar_test_program(bursar_simulation ${sources} fuzz/fuzz_test.cpp fuzz/targets.cpp)
target_link_libraries(bursar_simulation PRIVATE bursar_allocator bursar_sheets bursar_under_test)

# A test's name starts with what it needs: `memory`, `mariadb` or `mysql`. One with the label `release` repeats on
# another database what the rest have shown, so only scripts/release runs it.
function(bursar_test name label server)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1200
    ENVIRONMENT "BURSAR_TEST_SERVER=${server};BURSAR_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

# The suites that are about SQL. The rules are the same on any store, and each test makes a database.
set(store_suites Store.*:Committer.*:Lease.*:Relay.*:HistoryPages.*:HistoryFilter.*:Model.*)

# The modules that match `always` don't wait for a release.
function(bursar_server_tests kind server always)
  bursar_test(${kind}.store always ${server} bursar_tests --gtest_brief=1 --gtest_filter=${store_suites})
  bursar_test(${kind}.rules release ${server} bursar_tests --gtest_brief=1 --gtest_filter=-${store_suites}:LongRun.*)
  file(GLOB modules CONFIGURE_DEPENDS system/test_*.py)
  foreach(module ${modules})
    get_filename_component(module ${module} NAME_WE)
    string(REPLACE "test_" "" name ${module})
    set(label release)
    if(name MATCHES "^(${always})$")
      set(label always)
    endif()
    bursar_test(${kind}.${name} ${label} ${server} ${BURSAR_PYTHON} -B -m unittest ${module})
  endforeach()
endfunction()

bursar_test(memory.library always memory bursar_tests --gtest_brief=1)
bursar_test(memory.simulation always memory bursar_simulation --gtest_brief=1)
bursar_test(memory.exports always memory ../packaging/exports $<TARGET_FILE:bursar> $<TARGET_FILE:bursar_redis>)
bursar_server_tests(mariadb ${BURSAR_MARIADBD} ".*")
if(BURSAR_MYSQLD)
  # Where the two servers differ: faults, locks, connections, settings and upgrades.
  bursar_server_tests(mysql ${BURSAR_MYSQLD}
    "commit_in_doubt|connecting|consumers|economy|hot_accounts|packets|processes|safe_servers|server_faults|torture|upgrade")
endif()
