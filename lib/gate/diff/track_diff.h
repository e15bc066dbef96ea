#pragma once

#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

/// Compares every backend's track that either group has. A sample is a dump or a run, as it is for `total`.
std::vector<TrackDiff> diff_backend_tracks(const Group& base, const Group& changed, const DiffTotal& total,
                                           const DiffOptions& options, bool by_symbol);

}  // namespace etinspect
