#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "gate/diff/diff.h"

namespace etinspect {

struct WorkPair {
  /// Named, but without times.
  DiffRow row;
  /// Null on the side that lacks it.
  std::optional<TimeSum> base;
  std::optional<TimeSum> changed;
};

/// Pairs the two sides' work by its identity and its occurrence, or the keys of a roll-up.
std::vector<WorkPair> pair_work(const Group& base, const Group& changed, const std::optional<RollUp>& rollup,
                                bool by_symbol);

using NamedSums = std::vector<std::pair<DiffRow, TimeSum>>;

/// The same in two steps, for the layers on a backend's own clock.
NamedSums named_layers(const Group& group, const OwnClock& clock, const std::optional<RollUp>& rollup,
                       bool by_symbol);
std::vector<WorkPair> pair_sums(NamedSums&& base, NamedSums&& changed);

/// One figure for each dump, or else for each run.
std::vector<double> samples_of(const Series& times, bool by_dump, Metric metric);

}  // namespace etinspect
