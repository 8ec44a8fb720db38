bursar_folder(actors USES economy codec metrics persistence books events
  LINKS absl::btree absl::flat_hash_map absl::node_hash_map absl::time prometheus-cpp::core ${BURSAR_CAF_CORE})
