# Only the parsers, which need neither CAF nor a driver.
include(${PROJECT_SOURCE_DIR}/cli/sheets.cmake)
add_executable(bursar_fuzz libfuzzer.cpp targets.cpp ${PROJECT_SOURCE_DIR}/persistence/mysql/server_address.cpp)
bursar_may_include(bursar_fuzz tests economy codec metrics persistence cli)
target_link_libraries(bursar_fuzz PRIVATE bursar_sheets bursar_economy bursar_codec bursar_metrics absl::strings)
target_link_options(bursar_fuzz PRIVATE -fsanitize=fuzzer)
# RapidJSON's empty stack adds to a null pointer.
target_compile_options(bursar_codec PRIVATE -fno-sanitize=pointer-overflow)
