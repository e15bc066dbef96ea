// Compares the hardware counters that console logs print. One session of a runner, which is one process, is
// loaded as one `Dump`. It has one count for all of its inferences, so each dump is one sample.
#pragma once

#include <string>
#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

/// Compares the counter `name` between the builds, and stores the estimate in `total`. Fails if
/// a dump lacks the counter.
void compare_counter(DiffTotal& total, const std::string& name, const Timings& base, const Timings& changed,
                     const DiffOptions& options);

/// Returns a total, without a verdict yet, for each NPU cycle counter in a dump of either build. These need
/// their own gate, because the CPU's ticks can stay the same while the NPU's cycles double.
std::vector<DiffTotal> npu_cycle_totals(const Timings& base, const Timings& changed,
                                        const DiffOptions& options);

}  // namespace etinspect
