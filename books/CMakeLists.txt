bursar_folder(books USES economy codec metrics persistence
  LINKS absl::flat_hash_set absl::node_hash_map absl::int128 absl::strings absl::time prometheus-cpp::core)
