find_library(BURSAR_HIREDIS hiredis REQUIRED)
add_library(bursar_redis SHARED redis_sink.cpp)
add_library(bursar::redis ALIAS bursar_redis)
bursar_may_include(bursar_redis codec metrics)
target_link_libraries(bursar_redis PUBLIC bursar PRIVATE fmt::fmt ${BURSAR_HIREDIS})
set_target_properties(bursar_redis PROPERTIES
  EXPORT_NAME redis VERSION ${PROJECT_VERSION} SOVERSION ${BURSAR_ABI} INSTALL_RPATH $ORIGIN)
