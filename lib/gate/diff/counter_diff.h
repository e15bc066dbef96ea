// Compares the counters that console logs print. A log gives one figure for all of its inferences, so each
// log is one sample.
#pragma once

#include <string>
#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

/// Gives `total` the figures of the counter `name`. Fails if a dump lacks it.
void compare_counter(DiffTotal& total, const std::string& name, const Timings& base, const Timings& changed,
                     const DiffOptions& options);

/// A total, not yet judged, for each NPU whose cycle counter is in a log of either build. The CPU's ticks can
/// stay as they were while the NPU's cycles double.
std::vector<DiffTotal> npu_cycle_totals(const Timings& base, const Timings& changed,
                                        const DiffOptions& options);

}  // namespace etinspect
