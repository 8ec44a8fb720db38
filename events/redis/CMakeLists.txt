find_library(BURSAR_HIREDIS hiredis REQUIRED)
bursar_folder(redis_sink SOURCES redis_sink.cpp USES codec metrics LINKS absl::strings ${BURSAR_HIREDIS})

bursar_shared_library(bursar_redis)
add_library(bursar::redis ALIAS bursar_redis)
# The main library hides its URL parser and its log, so this one has copies.
target_sources(bursar_redis PRIVATE
  ../../codec/address.cpp ../../metrics/log.cpp ../../metrics/printable.cpp ../../metrics/standard_error.cpp)
bursar_may_include(bursar_redis codec metrics)
target_link_libraries(bursar_redis PUBLIC bursar
  PRIVATE bursar_redis_sink absl::strings spdlog::spdlog ${BURSAR_URIPARSER})
set_target_properties(bursar_redis PROPERTIES EXPORT_NAME redis INSTALL_RPATH $ORIGIN)
