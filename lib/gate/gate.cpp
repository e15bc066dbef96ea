#include "gate/gate.h"

#include <algorithm>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/text.h"
#include "time/groups.h"

namespace etinspect {

Track counter_track(const Timings& timings, const std::string& name, bool for_gate) {
  for (const Dump& dump : timings.dumps) {
    const auto counter = dump.counters.find(name);
    if (counter == dump.counters.end()) {
      std::vector<std::string> known;
      for (const auto& [each, value] : dump.counters) known.push_back(each);
      fail("{}: has no counter '{}'{}; {}", dump.name, name, dump.is_from_log ? ", or its line is cut" : "",
           known.empty() ? "counters come from a console log" : "it has " + join(known, ", "));
    }
    if (for_gate && counter_unit(name) == Unit::kCycles && counter->second.total == 0)
      fail("a gate cannot use this: the counter {} stands still in {}", name, dump.name);
  }
  const std::vector<Track> tracks = counter_tracks(timings);
  return *std::ranges::find(tracks, name, [](const Track& track) { return *track.measure.counter; });
}

void warn_of_logged_values(const Profile& profile, Diagnostics& diagnostics) {
  if (const std::optional<std::string> dump = dump_with_logged_values(profile))
    diagnostics.add(coded("logged-values"), *dump + " logged intermediate values, which inflates its times");
}

std::optional<std::string> dump_with_logged_values(const Profile& profile) {
  const auto found = std::ranges::find_if(
      profile.runs, [](const SelectedRun& each) { return each.run->logged_intermediates; });
  if (found == profile.runs.end()) return std::nullopt;
  return profile.timings->dumps[found->run->dump].name;
}

void warn_of_ungated_npu(const Profile& profile, Diagnostics& diagnostics) {
  const auto warn_of = [&](const Backend* backend) {
    if (backend != nullptr && !backend->gate_caveat.empty())
      diagnostics.add(coded("cpu-ticks-only"), std::string(backend->gate_caveat));
  };
  for (const std::string& backend : profile.backends()) warn_of(find_backend(backend, {}));
  for (const Dump& dump : profile.timings->dumps) {
    for (const auto& [name, counter] : dump.counters) warn_of(backend_of_counter(name));
  }
}

}  // namespace etinspect
