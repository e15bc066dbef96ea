#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "link/profile.h"

namespace etinspect {

/// A gate never passes on what it could not measure: fails on a mismatched record and, if `needs_clock`,
/// on a clock that stands still.
void require_measurable(const Profile& profile, bool needs_clock);

/// Each dump's value of a console log's counter. Fails if one lacks it, or if `for_gate` and it counts
/// cycles but stands still, which would pull the others down.
std::vector<double> counter_per_dump(const Timings& timings, const std::string& name, bool for_gate);

/// The name of the first dump in which a selected run logged intermediate values, which inflates its times.
std::optional<std::string> dump_with_logged_values(const Profile& profile);
void warn_of_logged_values(const Profile& profile, Warnings& warnings);

/// For a gate that looks only at the CPU's ticks: warns if an NPU ran whose work those ticks can miss.
void warn_of_ungated_npu(const Profile& profile, Warnings& warnings);

inline void warn_about_times(const Profile& profile, Warnings& warnings) {
  warn_of_logged_values(profile, warnings);
  warn_of_ungated_npu(profile, warnings);
}

/// Describes the first run that failed midway, which fails any gate.
std::optional<std::string> first_failed_run(const Profile& profile);

}  // namespace etinspect
