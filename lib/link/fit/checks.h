#pragma once

// Checks for problems in the ETDumps themselves and in how their runs were labelled.

#include <vector>

#include "link/nest/nest.h"
#include "link/profile.h"

namespace etinspect {

/// Warns about missing operator events, clocks that stand still or step back, and console logs that are cut
/// short.
void check_dumps(Profile& profile, const std::vector<Calls>& calls, bool tick_unit_given);

/// Warns if inferences fit several methods and no label keeps them apart. `profile.blocks` must be complete.
void check_pooled_methods(Profile& profile);

/// Fails if a unit is given for a backend that did not run.
void check_backend_names(const Profile& profile, const BackendUnits& units);

}  // namespace etinspect
