file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bursar_folder(events SOURCES ${sources} USES economy codec metrics persistence LINKS absl::time prometheus-cpp::core)
