#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "time/track.h"

namespace etinspect {

/// Returns the track of a console log's counter. Fails if a dump lacks the counter. With `for_gate`, it also
/// fails if a cycle counter is 0 in some dump, since that would make the build look faster.
Track counter_track(const Timings& timings, const std::string& name, bool for_gate);

/// The name of the first dump in which a selected run logged intermediate values, which inflates its times.
std::optional<std::string> dump_with_logged_values(const Profile& profile);
void warn_of_logged_values(const Profile& profile, Diagnostics& diagnostics);

/// For a gate that looks only at the CPU's ticks: warns if an NPU ran whose work those ticks can miss.
void warn_of_ungated_npu(const Profile& profile, Diagnostics& diagnostics);

inline void warn_about_times(const Profile& profile, Diagnostics& diagnostics) {
  warn_of_logged_values(profile, diagnostics);
  warn_of_ungated_npu(profile, diagnostics);
}

}  // namespace etinspect
