#pragma once

#include <vector>

#include "gate/diff/diff_rows.h"

namespace etinspect {

/// Takes work that under 1% of the runs have as one piece, if there is a great deal of it, as when a backend
/// numbers its events. Each piece's median is 0, so only their sum can explain a change.
void pool_rare_work(std::vector<WorkPair>& pairs, const Group& base, const Group& changed);

}  // namespace etinspect
