#pragma once

#include <vector>

#include "gate/diff/diff_rows.h"

namespace etinspect {

/// Merges the rows that occur in under 1% of the runs into one, if there are very many, as when a backend
/// numbers its events. Each has a median of 0, so only their sum can explain a change.
void pool_rare_work(std::vector<WorkPair>& pairs, const Group& base, const Group& changed);

}  // namespace etinspect
