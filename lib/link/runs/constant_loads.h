#pragma once

#include <span>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

/// A runner loads a constant method, such as `get_max_seq_len`, just before it first calls it. That takes
/// microseconds, and would hide the real loads in a median. This marks such loads among one dump's `runs` as
/// `BlockKind::kOther`, as their calls are. `calls` has an entry for each layout.
void set_aside_constant_loads(std::span<LabelledRun> runs, const std::vector<Calls>& calls);

}  // namespace etinspect
