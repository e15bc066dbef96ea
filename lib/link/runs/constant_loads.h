#pragma once

#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

/// A runner loads a method such as `get_max_seq_len` just before it first calls it, in microseconds. Makes
/// such loads `BlockKind::kOther`, as their calls are, so that they do not hide the real ones. `calls` is per
/// layout.
void set_aside_constant_loads(std::vector<LabelledRun>& runs, const std::vector<Calls>& calls);

}  // namespace etinspect
