#pragma once

#include <vector>

#include "backends/backend.h"
#include "model/timings.h"

namespace etinspect {

/// Nests events by containment in a layout's first run. An event that lies outside `host` is on a clock of
/// unknown rate, and one whose occurrences lie in different events overlaps its siblings.
std::vector<Reading> read_by_time(const std::vector<const Column*>& events, const Column* host);

}  // namespace etinspect
