#pragma once

#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

/// Compares the layers that backends timed on their own clocks. A sample is what it is for `total`.
std::vector<ClockDiff> diff_own_clocks(const Group& base, const Group& changed, const DiffTotal& total,
                                       const DiffOptions& options, bool by_symbol);

}  // namespace etinspect
