#pragma once

#include "link/profile.h"
#include "model/budget.h"
#include "model/program.h"

namespace etinspect {

struct BudgetProposal {
  Budget budget;
  /// What the budget leaves out, and why unchanged code may break it all the same.
  Diagnostics caveats;
};

/// A budget that the files meet with `headroom`, a fraction, to spare. It has only rules that unchanged or
/// faster code passes: no tail, no load and no share, which noise or a gain elsewhere would break. Either of
/// `profile` and `program` may be null.
BudgetProposal propose_budget(const Profile* profile, const Program* program, double headroom);

}  // namespace etinspect
