#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gate/statistics/evidence.h"

namespace etinspect {

enum class Verdict { kFaster, kSame, kInconclusive, kSlower };
std::string_view name_of(Verdict verdict);

struct Policy {
  /// A change counts if it is more than this fraction of the base, and more than the allowance.
  double threshold = 0.05;
  double allowance = 0;
  /// For deterministic runs: any difference is real.
  bool exact = false;
  /// Only a gate insists on `kFewestProcesses`. Any other diff makes do with runs as its samples.
  bool is_gate = true;
};

/// Why the times give no verdict.
enum class Obstacle {
  kNone,
  kTooFewProcesses,
  /// A test shows a slowdown that may be beyond the threshold, and does not prove it.
  kUnconfirmedSlowdown,
  /// The best-case time over all processes rose beyond the threshold, and no test confirms that.
  kBestCaseRose,
  /// Nothing looks slower, but the noise could hide twice the threshold.
  kTooNoisy,
};

struct Decision {
  Verdict verdict = Verdict::kInconclusive;
  /// The tests that found a change beyond the threshold.
  std::vector<Test> evidence;
  /// The figures on which the verdict rests. Null if no test could be made.
  std::optional<TestResult> decided_by;
  Obstacle obstacle = Obstacle::kNone;
  /// With an obstacle: about how many more processes of each build would remove it. Null if that would take
  /// over ten times as many.
  std::optional<std::size_t> more_processes;

  /// The 95% confidence interval of `decided_by`; null if it has no standard error, as with exact runs.
  [[nodiscard]] std::optional<Interval> interval() const {
    return decided_by && decided_by->standard_error > 0 ? std::optional(decided_by->interval())
                                                        : std::nullopt;
  }
};

Decision decide(const Estimate& estimate, const Policy& policy);

/// The smallest slowdown that would have been significant in the primary test, given its standard error.
/// The primary test is the paired test if the builds took turns, and otherwise the best-case time's, or the
/// only test that was made.
std::optional<double> smallest_visible_slowdown(const Estimate& estimate);

}  // namespace etinspect
