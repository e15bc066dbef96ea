#pragma once

#include <optional>
#include <vector>

#include "gate/diff.h"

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

}  // namespace etinspect
