bursar_folder(gateway USES economy codec metrics persistence actors console
  LINKS absl::strings absl::time OpenSSL::SSL prometheus-cpp::core tomlplusplus::tomlplusplus)
