#pragma once

#include <functional>
#include <vector>

#include "model/timings.h"

namespace etinspect {

/// Receives the fraction of the runs that has been read. Called from several threads.
using LoadProgress = std::function<void(double)>;

/// Reads the runs of all `dumps` into one `Timings`, as runs of one program. The result is the same for any
/// number of `workers`.
Timings load_timings(std::vector<Dump> dumps, const LoadProgress& progress = {}, std::size_t workers = 1);

/// Calls `visit` with everything that each of `runs` logged, for reports that need more than the times.
void revisit_runs(const Timings& timings, const std::vector<const Run*>& runs,
                  const std::function<void(std::size_t, const RunLog&)>& visit);

}  // namespace etinspect
