bursar_folder(metrics LINKS prometheus-cpp::core spdlog::spdlog)
