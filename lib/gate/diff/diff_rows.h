// Pairs the rows of two builds. A row is one `Work` (a kernel, a layer or a delegate call) or, with --by,
// one bucket of a roll-up.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

/// One row in both builds. `changed` is the new build.
struct WorkPair {
  /// Only its key, module, op and source are filled in.
  DiffRow row;
  /// The timed events (`parts`) that add up to the row's time. Null in the build that lacks the row.
  std::optional<TimeSum> base;
  std::optional<TimeSum> changed;
};

struct TrackOfGroup {
  const Group& group;
  const Track& track;
};

/// Pairs the two builds' rows. Without `rollup`, the nth row with some key is paired with the base's
/// nth, and the rows of a renamed module are paired by their position and shape. With `rollup`,
/// buckets are paired by key.
///
/// With `by_symbol`, a row's key is its module and operator, which both builds must know. Otherwise it
/// is the name of its event.
std::vector<WorkPair> pair_work(TrackOfGroup base, TrackOfGroup changed, const std::optional<RollUp>& rollup,
                                bool by_symbol);

/// With `by_dump`, returns the `metric` of each dump's runs. Otherwise returns the time of every run.
std::vector<double> samples_of(const Series& times, bool by_dump, Metric metric);

}  // namespace etinspect
