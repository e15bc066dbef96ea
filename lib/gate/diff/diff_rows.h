#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

struct WorkPair {
  /// Only its key, module, op and source are filled in.
  DiffRow row;
  /// Null in the build that lacks it.
  std::optional<TimeSum> base;
  std::optional<TimeSum> changed;
};

struct TrackOfGroup {
  const Group& group;
  const Track& track;
};

/// Pairs the two builds' work by its module, its operator and their occurrence, or by the keys of a roll-up.
/// Work in a module that was renamed is paired by its place and shape. `by_symbol` is as for
/// `Work::identity`.
std::vector<WorkPair> pair_work(TrackOfGroup base, TrackOfGroup changed, const std::optional<RollUp>& rollup,
                                bool by_symbol);

/// One figure for each dump, or else for each run.
std::vector<double> samples_of(const Series& times, bool by_dump, Metric metric);

}  // namespace etinspect
