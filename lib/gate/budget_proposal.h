#pragma once

#include "link/profile.h"
#include "model/budget.h"

namespace etinspect {

/// A budget that the recording meets with `headroom`, a fraction, to spare.
Budget propose_budget(const Profile& profile, double headroom);

}  // namespace etinspect
