#pragma once

#include <vector>

#include "link/nest/calls.h"

namespace etinspect {

/// For each run of one method, how many times as long as a decode step it took because it had more to do.
/// `runs` is not empty, and `calls` has an entry for each layout.
///
/// A prompt of many tokens slows most kernels, but not the runtime between them. Two things look like it
/// and do not count: a stall, which slows one kernel, and a slow machine, which slows the runtime too.
std::vector<double> slowness_of(const std::vector<const Run*>& runs, const std::vector<Calls>& calls);

}  // namespace etinspect
