// Finds slowdowns in loops and branches, which the median run does not show.
#pragma once

#include <optional>
#include <string>

#include "time/groups.h"

namespace etinspect {

/// How many times longer an average run is than the median run, only because its loops have more iterations.
/// It is worked out from counts of calls, so noise does not move it.
double iteration_factor(const Group& group);

/// Describes code in a branch of the new build that differs from the base's, and that no selected run took.
/// Null if there is none. It needs a .pte for both builds or an ETRecord for both, and is null otherwise.
std::optional<std::string> changed_code_that_never_ran(const Profile& base, const Profile& changed);

}  // namespace etinspect
