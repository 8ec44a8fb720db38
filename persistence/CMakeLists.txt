bursar_folder(persistence USES economy codec metrics
  LINKS OpenSSL::Crypto OpenSSL::SSL absl::flat_hash_set absl::node_hash_map absl::int128 absl::strings absl::time
  prometheus-cpp::core)
