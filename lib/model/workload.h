// Two times can be compared only if the same work was asked for, under the same conditions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/recording.h"

namespace etinspect {

/// What some dumps were asked to do, as far as anyone stated it.
struct Workload {
  /// How often each value occurred, as a fraction. Values are texts for people: "1×3×224×224", "64".
  using Mix = std::map<std::string, double>;

  Conditions conditions;
  /// By the title of a method and phase, the inputs' shapes in the calls that state no tokens.
  std::map<std::string, Mix> shapes;
  /// By phase, each request's sum of tokens.
  std::map<std::string, Mix> tokens;
};

struct WorkloadDifference {
  enum class In { kThreads, kSize, kMachine, kVersion };

  In in = In::kThreads;
  /// Such as "threads (1 against 4)".
  std::string description;

  /// Threads, shapes and tokens make times incomparable. Another machine or version is often what is being
  /// tried.
  [[nodiscard]] bool makes_unlike() const { return in == In::kThreads || in == In::kSize; }
};

/// What one of the two does not state is no difference.
std::vector<WorkloadDifference> differences_between(const Workload& first, const Workload& second);

}  // namespace etinspect
