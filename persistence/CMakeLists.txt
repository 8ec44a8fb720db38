bursar_folder(persistence USES economy codec metrics
  LINKS OpenSSL::Crypto absl::int128 absl::strings absl::time prometheus-cpp::core ${BURSAR_MYSQLCPPCONN})
