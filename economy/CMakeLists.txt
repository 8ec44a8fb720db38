bursar_folder(economy LINKS absl::time)
