#pragma once

#include <span>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

/// Gives each inference of one dump the call that its recording.json lists for it, and so its method. Fails,
/// naming that file, if the list does not fit the dump. `calls` has an entry for each layout.
void label_with_recorded_calls(std::span<LabelledRun> runs, const Dump& dump,
                               const std::vector<Calls>& calls);

}  // namespace etinspect
