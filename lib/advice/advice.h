#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "advice/finding.h"
#include "time/costs.h"

namespace etinspect {

/// What advice is asked about.
struct Consultation {
  const Profile& profile;
  const std::vector<Group>& groups;
  const Costs& costs;
  /// The runtime's ticks, and bytes, as the report writes them.
  std::function<std::string(double)> time_text;
  std::function<std::string(double)> size_text;
  /// Causes that take less of an inference are left out.
  double least_share = 0;
};

/// Largest time first, a clock at a time. Those without a time come last.
std::vector<Finding> advise(const Consultation& asked);

/// The first finding with a time, in a method that is no small part of the recording.
std::optional<Finding> leading_finding(const Consultation& asked);

}  // namespace etinspect
