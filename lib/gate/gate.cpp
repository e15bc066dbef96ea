#include "gate/gate.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "time/groups.h"

namespace etinspect {

void require_measurable(const Profile& profile, bool needs_clock) {
  const Health& health = profile.health;
  if (needs_clock && !health.dead_clocks.empty())
    fail("a gate cannot use this: {}",
         describe_dead_clock(profile.timings->dumps[*health.dead_clocks.begin()]));
  for (const FileFit* file : {&health.program, &health.record}) {
    if (file->is_doubtful()) fail("a gate cannot use this: {}", file->complaint);
  }
  if (const Warning* unlike = profile.warnings.find(warning::kUnlikeRecordings))
    fail("a gate cannot use this: {} [{}]", unlike->message, unlike->code);
}

std::vector<double> counter_per_dump(const Timings& timings, const std::string& name, bool for_gate) {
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
  return counter_samples(timings).at(name);
}

void warn_of_logged_values(const Profile& profile, Warnings& warnings) {
  if (const std::optional<std::string> dump = dump_with_logged_values(profile))
    warnings.add(warning::kLoggedValues, *dump + " logged intermediate values, which inflates its times");
}

std::optional<std::string> dump_with_logged_values(const Profile& profile) {
  const auto found = std::ranges::find_if(
      profile.runs, [](const SelectedRun& each) { return each.run->logged_intermediates; });
  if (found == profile.runs.end()) return std::nullopt;
  return profile.timings->dumps[found->run->dump].name;
}

void warn_of_ungated_npu(const Profile& profile, Warnings& warnings) {
  const auto warn_of = [&](const Backend* backend) {
    if (backend != nullptr && !backend->gate_caveat.empty())
      warnings.add(warning::kCpuTicksOnly, std::string(backend->gate_caveat));
  };
  for (const std::string& backend : profile.backends()) warn_of(find_backend(backend, {}));
  for (const Dump& dump : profile.timings->dumps) {
    for (const auto& [name, counter] : dump.counters) warn_of(backend_of_counter(name));
  }
}

std::optional<std::string> first_failed_run(const Profile& profile) {
  if (profile.health.failed_runs.empty()) return std::nullopt;
  return describe(profile.health.failed_runs.front(), *profile.timings);
}

}  // namespace etinspect
