#pragma once

// What is odd about a recording, whatever its record says.

#include <vector>

#include "link/nest.h"
#include "link/recording.h"

namespace etinspect {

/// Warns of missing operator events, and of a clock that stands still or steps back.
void check_events(Recording& recording, const std::vector<Steps>& steps);

/// Warns of a console log that is cut short.
void check_logs(Recording& recording, bool tick_unit_given);

/// Warns if inferences that are pooled cannot be runs of one method.
void check_one_method(Recording& recording, const std::vector<Steps>& steps);

/// Fails if a unit is given for a backend that did not run.
void check_backend_names(const Recording& recording, const BackendUnits& units);

}  // namespace etinspect
