#include "link/fit/checks.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {

void check_dumps(Profile& profile, const std::vector<Calls>& calls, bool tick_unit_given) {
  const Timings& timings = *profile.timings;
  Health& health = profile.health;
  health.has_operator_events = timings.events.size() == 0 || std::ranges::any_of(calls, &Calls::has_calls);
  health.has_execute_events =
      calls.empty() || std::ranges::any_of(calls, [](const Calls& each) { return each.execute.has_value(); });
  std::vector<bool> has_events(timings.dumps.size());
  std::vector<bool> moves(timings.dumps.size());
  for (const Run& run : timings.runs) {
    if (run.clock_stepped_back) health.backward_clocks.insert(run.dump);
    const Calls& ran = calls[run.layout];
    for (std::size_t i = 0; !moves[run.dump] && i < ran.layout.columns.size(); ++i) {
      // A backend's own clock may run while the runtime's does not.
      if (ran.event(i).naming != Naming::kName) continue;
      has_events[run.dump] = true;
      moves[run.dump] = ran.layout.columns[i].ticks[run.row] > 0;
    }
  }
  for (std::uint32_t i = 0; i < timings.dumps.size(); ++i) {
    if (has_events[i] && !moves[i]) health.dead_clocks.insert(i);
    if (timings.dumps[i].lost_session) health.cut_sessions.insert(i);
    if (timings.dumps[i].bytes.size() == 0) health.counters_only.insert(i);
    if (tick_unit_given || health.counters_only.contains(i)) continue;
    if (timings.dumps[i].lost_tick_unit) health.unitless_logs.insert(i);
    if (timings.dumps[i].is_from_log && !timings.dumps[i].tick_unit) health.logs_without_unit.insert(i);
  }
}

void check_backend_names(const Profile& profile, const BackendUnits& units) {
  if (units.empty()) return;
  const std::set<std::string> seen = profile.backends();
  for (const auto& [name, unit] : units) {
    if (seen.contains(name)) continue;
    fail("--backend-unit: no backend '{}' is known to have run{}", name,
         seen.empty() ? "; an unknown backend gets its name from --etrecord"
                      : ", only " + join({seen.begin(), seen.end()}, ", "));
  }
}

}  // namespace etinspect
