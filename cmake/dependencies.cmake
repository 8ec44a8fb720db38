find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
# Boost's own package, since CMake is dropping its module.
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 NEW)
endif()
find_package(Boost 1.74 REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
# Its package and its target were renamed between the versions of Debian 12 and 13.
find_package(msgpack NAMES msgpack-cxx msgpack CONFIG REQUIRED)
set(BURSAR_MSGPACK $<TARGET_NAME_IF_EXISTS:msgpack-cxx> $<TARGET_NAME_IF_EXISTS:msgpackc-cxx>)
# Earlier versions don't reset an HMAC whose key stays, which would change every roll.
find_package(OpenSSL 3.0.3 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)

# These have no CMake package.
find_path(BURSAR_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_library(BURSAR_CAF_CORE caf_core REQUIRED)
find_library(BURSAR_CAF_IO caf_io REQUIRED)
find_library(BURSAR_CAF_OPENSSL caf_openssl REQUIRED)
find_library(BURSAR_URIPARSER uriparser REQUIRED)
find_library(BURSAR_ZSTD zstd REQUIRED)
