#pragma once

#include "link/profile.h"
#include "model/budget.h"
#include "model/program.h"

namespace etinspect {

/// A budget that the files meet with `headroom`, a fraction, to spare. It has only rules that unchanged or
/// faster code passes: no tail, no load and no share, which noise or a gain elsewhere would break. Either of
/// `profile` and `program` may be null.
Budget propose_budget(const Profile* profile, const Program* program, double headroom);

/// Why unchanged code may break `budget`, which was proposed from `profile`, all the same.
void diagnose_proposal(const Profile* profile, const Budget& budget, Diagnostics& diagnostics);

}  // namespace etinspect
