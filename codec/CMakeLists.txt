bursar_folder(codec USES economy metrics
  LINKS absl::int128 absl::time absl::strings ${BURSAR_MSGPACK} OpenSSL::Crypto tomlplusplus::tomlplusplus ${BURSAR_URIPARSER}
  ${BURSAR_ZSTD})
target_include_directories(bursar_codec SYSTEM PRIVATE ${BURSAR_RAPIDJSON_INCLUDE})
