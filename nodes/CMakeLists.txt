bursar_folder(nodes USES economy codec metrics actors
  LINKS absl::node_hash_map absl::time OpenSSL::SSL ${BURSAR_CAF_CORE} ${BURSAR_CAF_IO} ${BURSAR_CAF_OPENSSL})
target_compile_definitions(bursar_nodes PRIVATE BURSAR_RELEASE="${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
