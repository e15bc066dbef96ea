#pragma once

#include <optional>
#include <string>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// How a decode step slows as the context fills: a sequence's last tenth against its first.
struct Growth {
  const Group* group = nullptr;
  double change = 0;
  /// The operator that grew most, and by how many ticks a step.
  std::string op;
  double op_ticks = 0;
  /// The median length of the sequences.
  std::size_t steps = 0;
};

/// The change from the first tenth of the steps to the last, where each list has one request's step times.
/// Null unless some request has ten steps, all such requests agree on the sign, and the change stands out
/// from the noise between neighbouring steps.
std::optional<double> growth_of_steps(const std::vector<std::vector<double>>& sequences);

/// `growth_of_steps` for the group's latency, with the operator that grew most. Each sequence lists one
/// request's decode steps, as indexes into the group's runs.
std::optional<Growth> growth_of(const Group& group, std::vector<std::vector<std::size_t>> sequences);

}  // namespace etinspect
