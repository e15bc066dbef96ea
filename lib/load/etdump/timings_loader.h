#pragma once

#include <functional>
#include <vector>

#include "model/timings.h"

namespace etinspect {

/// Told what fraction of the runs has been read. Called from several threads.
using LoadProgress = std::function<void(double)>;

/// Pools `dumps` as more runs of one program. The result is the same for any number of `workers`.
Timings load_timings(std::vector<Dump> dumps, const LoadProgress& progress = {}, std::size_t workers = 1);

/// Calls `visit` with everything that each of `runs` logged, for reports that need more than the times.
void revisit_runs(const Timings& timings, const std::vector<const Run*>& runs,
                  const std::function<void(std::size_t, const RunLog&)>& visit);

}  // namespace etinspect
