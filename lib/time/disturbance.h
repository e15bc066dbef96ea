#pragma once

#include <optional>
#include <set>

#include "time/groups.h"

namespace etinspect {

/// A few slow occurrences that move a mean far from its median.
struct Disturbance {
  /// Positions among the group's runs.
  std::set<std::size_t> runs;
  /// The worst case: the kernel or layer, its ticks in that run, and its usual ticks.
  const Work* work = nullptr;
  double ticks = 0;
  double usual = 0;
  /// True if the method has dynamic input shapes and not every run's were recorded. The slow runs may then
  /// just have had larger inputs.
  bool may_be_larger_inputs = false;
};

std::optional<Disturbance> find_disturbance(const Group& group);

}  // namespace etinspect
