bursar_folder(economy LINKS absl::int128 absl::strings absl::time OpenSSL::Crypto)
