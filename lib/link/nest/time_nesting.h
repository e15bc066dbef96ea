#pragma once

#include <vector>

#include "backends/backend.h"
#include "model/timings.h"

namespace etinspect {

/// Nests events by their timestamps in a layout's first run. `host` is the event that should enclose them
/// all, or null. An event that lies outside `host` is taken to be on another clock, of unknown rate. An event
/// whose occurrences lie in different parents is marked as overlapping its siblings.
std::vector<Reading> read_by_time(const std::vector<const Column*>& events, const Column* host);

}  // namespace etinspect
