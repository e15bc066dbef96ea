#include "gate/gate.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {

void require_measurable(const Profile& profile, bool needs_clock) {
  for (const Warning& found : profile.warnings.all()) {
    if (found.code == warning::kRecordMismatch || found.code == warning::kPartialRecord ||
        (needs_clock && found.code == warning::kDeadClock)) {
      fail("a gate cannot use this: {}", found.message);
    }
  }
}

void require_running_counter(const Timings& timings, const std::string& name) {
  if (!contains(lower(name), "cycle")) return;
  for (const Dump& dump : timings.dumps) {
    if (dump.counters.contains(name) && dump.counters.at(name).total == 0)
      fail("a gate cannot use this: the counter {} stands still in {}", name, dump.name);
  }
}

bool logged_intermediates(const Profile& profile) {
  return std::ranges::any_of(profile.runs,
                             [](const SelectedRun& run) { return run.run->logged_intermediates; });
}

void warn_about_times(const Profile& profile, Warnings& warnings) {
  if (logged_intermediates(profile)) {
    warnings.add(warning::kLoggedValues, profile.timings->dumps.front().name +
                                             " logged intermediate values, which inflates its times");
  }
  const auto uses_ethos_u = [](const Block& block) {
    return std::ranges::any_of(block.rows,
                               [](const Row& row) { return row.rules == find_backend("EthosUBackend", {}); });
  };
  const auto has_npu_counters = [](const Dump& dump) { return !dump.counters.empty(); };
  if (std::ranges::any_of(profile.blocks, uses_ethos_u) ||
      std::ranges::any_of(profile.timings->dumps, has_npu_counters)) {
    warnings.add(warning::kCpuTicksOnly,
                 "Ethos-U events are CPU ticks, which a simulator does not model and which can miss an NPU "
                 "regression; pass the console log and gate on the counter ethosu_pmu_cycle_cntr");
  }
}

}  // namespace etinspect
