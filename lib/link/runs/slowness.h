#pragma once

#include <vector>

#include "link/nest/calls.h"

namespace etinspect {

/// For each run of one method, its time as a multiple of a decode step's, counting only the slowdown that
/// more tokens can explain. `runs` is not empty, and `calls` has an entry for each layout.
///
/// A prompt of many tokens slows most kernels, but not the runtime's overhead between them. Two other
/// slowdowns are discounted: a stall, which slows one kernel, and a slow machine, which slows the overhead
/// too.
std::vector<double> slowness_of(const std::vector<const Run*>& runs, const std::vector<Calls>& calls);

}  // namespace etinspect
