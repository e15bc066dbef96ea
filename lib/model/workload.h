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
  /// The mix of input shapes for each method and phase, keyed by a title such as "forward decode". Calls that
  /// state their tokens are counted in `tokens` instead.
  std::map<std::string, Mix> shapes;
  /// For each phase, the mix of the requests' total token counts.
  std::map<std::string, Mix> tokens;
};

struct WorkloadDifference {
  enum class In { kThreads, kSize, kMachine, kVersion };

  In in = In::kThreads;
  /// Such as "threads (1 against 4)".
  std::string description;

  /// Whether the difference makes times incomparable, as other threads, shapes or tokens do. Another machine
  /// or ExecuTorch version does not, since that is often what the user wants to compare.
  [[nodiscard]] bool makes_incomparable() const { return in == In::kThreads || in == In::kSize; }
};

/// How two workloads differ. A property that only one of them states is not counted as a difference.
std::vector<WorkloadDifference> differences_between(const Workload& first, const Workload& second);

}  // namespace etinspect
