#pragma once

// What is odd about a recording, whatever its record says.

#include <vector>

#include "link/nest/nest.h"
#include "link/profile.h"

namespace etinspect {

/// Notes missing operator events, clocks that stand still or step back, and console logs that are cut short.
void check_dumps(Profile& profile, const std::vector<Calls>& calls, bool tick_unit_given);

/// Notes inferences that several methods fit and that no label keeps apart. The blocks must be complete.
void check_pooled_methods(Profile& profile);

/// Fails if a unit is given for a backend that did not run.
void check_backend_names(const Profile& profile, const BackendUnits& units);

}  // namespace etinspect
