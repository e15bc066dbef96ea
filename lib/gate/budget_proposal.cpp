#include "gate/budget_proposal.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "gate/gate.h"
#include "profile/rollup.h"
#include "profile/statistics.h"

namespace etinspect {
namespace {

/// Rounded up to three digits, in a unit that suits it.
std::string limit_text(double value, Unit unit) {
  for (const Unit larger : {Unit::kUs, Unit::kMs, Unit::kS}) {
    if (!is_time(unit) || value < 1000) break;
    value /= 1000;
    unit = larger;
  }
  if (!is_time(unit))
    return fmt::format("{:.0f}{}", std::ceil(value), unit == Unit::kCycles ? " cycles" : "");
  const double scale = value < 10 ? 100 : value < 100 ? 10 : 1;
  return fmt::format("{}{}", std::ceil(value * scale) / scale, name_of(unit));
}

}  // namespace

Budget propose_budget(const Profile& profile, double headroom) {
  const auto counters = counter_samples(*profile.timings);
  require_measurable(profile, counters.empty());
  const std::vector<Group> groups = group_inferences(profile);
  if (groups.empty())
    fail("{}: holds no complete inference to start a budget from", profile.timings->dumps.front().name);
  const Scale scale =
      scale_of(profile.timebase, profile.timebase.nanoseconds_per_tick() ? Unit::kNs : Unit::kCycles);
  Budget budget;
  const auto add_maximum = [&](Measure measure, std::string subject, double value, Unit unit) {
    budget.push_back({.measure = measure,
                      .subject = std::move(subject),
                      .limit_text = limit_text(value * (1 + headroom), unit)});
  };
  for (const auto& [name, samples] : counters) {
    const Backend* backend = backend_of_counter(name);
    if (backend != nullptr && name == backend->cycle_counter)
      add_maximum(Measure::kCounter, name, mean(counter_per_dump(*profile.timings, name, true)),
                  Unit::kCycles);
  }
  if (!profile.health.dead_clocks.empty()) return budget;
  for (const Group& group : groups) {
    const std::size_t first = budget.size();
    add_maximum(Measure::kLatency, "p50", scale(median(group.latency.ticks)), scale.unit);
    add_maximum(Measure::kLatency, "p90", scale(percentile(group.latency.ticks, 0.9)), scale.unit);
    for (const Bucket& backend : roll_up(group, {By::kBackend})) {
      const double percent = std::floor(100 * backend.mean / mean(group.latency.ticks) / (1 + headroom));
      if (!backend.key.is_symbol || !(percent >= 1)) continue;
      budget.push_back({.measure = Measure::kBackend,
                        .subject = backend.key.text,
                        .is_maximum = false,
                        .limit_text = fmt::format("{}%", percent)});
    }
    for (std::size_t i = first; i < budget.size() && groups.size() > 1; ++i) {
      budget[i].method = group.method;
      budget[i].phase = group.phase;
    }
    // A rule without a label would hold for the labelled inferences too.
    const auto is_covered = [&](const Group& other) {
      return &other != &group && (!group.method || group.method == other.method) &&
             (!group.phase || group.phase == other.phase);
    };
    if (std::ranges::any_of(groups, is_covered))
      fail("to write a budget, give every inference a --method or --phase, or none");
  }
  if (const std::vector<double> loads = load_times(profile); !loads.empty()) {
    add_maximum(Measure::kLoad, "max", scale(percentile(loads, 1)), scale.unit);
  }
  return budget;
}

}  // namespace etinspect
