bursar_folder(economy LINKS absl::int128 absl::time OpenSSL::Crypto)
