#include "bench/distant.hpp"

#include "bench/delay_proxy.hpp"
#include "bench/engine_runs.hpp"
#include "bench/recipe.hpp"

namespace bursar::bench {
namespace {

measurement warm_purchases(const testbed& place, std::size_t window) {
  measurement taken;
  in_new_shop(place, [&](const std::string& local_url) {
    engine economy{
        settings_for(local_url.substr(0, local_url.find('?')) + "?socket=" + place.socket.string())};
    warm_up(economy, place.accounts);
    const auto anyone = [&] { return next_request(workload::spread, place.accounts); };
    taken = closed_loop(economy, for_duration(place.duration, anyone), window);
  });
  return taken;
}

}  // namespace

void run_distant(const testbed& place, figures& taken) {
  const delay_proxy proxy{place.socket, std::chrono::milliseconds{2}};
  auto away = place;
  away.socket = proxy.socket();
  double recipe = 0;
  // The recipe hides the delay with more connections.
  for (const std::size_t connections : {64U, 128U})
    recipe = std::max(
        recipe, run_recipe(away, workload::spread, locking::conditional_update, connections).per_second);
  taken.note("distant_recipe", recipe, "/s");
  taken.note("local", warm_purchases(place, full_window).per_second, "/s");
  taken.note("distant", warm_purchases(away, full_window).per_second, "/s", {"local", "distant_recipe"});
  taken.note("distant_recipe_lone_median",
             run_recipe(away, workload::spread, locking::conditional_update, 1).median_ms, "ms");
  taken.note("distant_lone_median", warm_purchases(away, 1).median_ms, "ms", {"distant_recipe_lone_median"});
}

}  // namespace bursar::bench
