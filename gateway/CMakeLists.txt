bursar_folder(gateway USES economy codec metrics persistence books actors console
  LINKS absl::int128 absl::node_hash_map absl::strings absl::time OpenSSL::SSL prometheus-cpp::core tomlplusplus::tomlplusplus)
