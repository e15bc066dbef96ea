#pragma once

#include <optional>
#include <set>

#include "time/groups.h"

namespace etinspect {

/// A few slow occurrences that move a mean far from its median.
struct Disturbance {
  /// Positions among the group's runs.
  std::set<std::size_t> runs;
  /// The worst of them: its work, and in ticks its time and that work's usual one.
  const Work* work = nullptr;
  double ticks = 0;
  double usual = 0;
  /// True if the method takes inputs of several sizes and nothing says which ran. A larger one is slow too.
  bool may_be_larger_inputs = false;
};

std::optional<Disturbance> find_disturbance(const Group& group);

}  // namespace etinspect
