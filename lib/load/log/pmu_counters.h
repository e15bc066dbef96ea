// The counters of an Ethos-U NPU's performance monitor, as Arm's runner prints them:
//
//   ethosu_pmu_cycle_cntr : 6000 (600.00 per inference)
//   ethosu_pmu_cntr0 : 1230 (123.00 per inference)
//   Ethos-U PMU Events:[ETHOSU_PMU_NPU_ACTIVE, ...]
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "model/timings.h"

namespace etinspect {

inline constexpr std::string_view kPmuCounterPrefix = "ethosu_pmu_";

/// The name and the figures of the counter that starts `text`. Null if other output cut into its number.
/// `may_run_on` turns that check off: it says that wrapped lines were joined, so any text may follow the
/// number.
std::optional<std::pair<std::string, Counter>> parse_pmu_counter(std::string_view text, bool may_run_on);

/// `text` starts at "Events:". Adds ethosu_pmu_cntr0, 1, ... again under the names of the events they
/// counted.
void name_pmu_events(std::string_view text, std::map<std::string, Counter>& counters);

}  // namespace etinspect
