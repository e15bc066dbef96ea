#pragma once

#include <vector>

#include "report/time/overview.h"

namespace etinspect {

Line latency_line(const Overview& overview, const Group& group);
Line load_line(const Overview& overview);
/// The time of all the inferences, and each method's and phase's part of it.
Line total_line(const Overview& overview);

/// The lines above a group's table: latency, load time, counters and the split between backends.
std::vector<Line> headline(const Overview& overview, const Group& group);

}  // namespace etinspect
