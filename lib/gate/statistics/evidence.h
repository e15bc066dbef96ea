// Turns the times of each layer in each process into the figures that a diff tests.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gate/statistics/change_estimate.h"
#include "gate/statistics/comparison.h"

namespace etinspect {

/// With fewer processes of each build, the variation between processes cannot be judged.
inline constexpr std::size_t kFewestProcesses = 4;
inline constexpr std::size_t kAdvisedProcesses = 7;

/// How often the layer test of a pair takes any layer of an unchanged build to be slower.
inline constexpr double kChangedLayerLevel = 0.002;

/// The figure of each process that a test compares. docs/gate-method.md explains them.
enum class Test {
  /// The sum of each layer's median time, from builds that took turns.
  kPaired,
  /// The best-case time: the sum of each layer's fastest time.
  kBestCase,
  /// The median latency; or the --metric or the counter, which are then the only test.
  kMedian,
  /// Sets the unchanged layers aside, and their noise with them. For pairs, it adds up only the layers whose
  /// own change is significant. For separate processes, it is the best-case time divided by how fast the
  /// process ran the unchanged layers.
  kLayer,
};

struct TestResult : ChangeEstimate {
  Test test = Test::kMedian;
};

/// One layer's times in equally many processes of each build. A build that lacks the layer has none.
struct LayerTimes {
  std::string key;
  std::vector<double> base_fastest;
  std::vector<double> new_fastest;
  /// Only for builds that took turns: its median time in the base, and its median rise from a run of the base
  /// to the run of the new build beside it.
  std::vector<double> base_medians;
  std::vector<double> rises;
};

/// The layer that explains most of what the layer test found.
struct LeadingLayer {
  std::string key;
  /// Its change relative to the unchanged layers; null for a layer that was added.
  std::optional<double> change;
};

/// What was measured of one method and phase, before any threshold is applied.
struct Estimate {
  Comparison times;
  /// The 95% interval of the change in `times`.
  std::optional<Interval> interval;
  /// The best-case time over all of a build's processes. Null when a counter or a --metric is compared.
  std::optional<Comparison> best_case;
  /// Whether runs took different branches. `best_case` then also moves with how often each was taken.
  bool has_branches = false;
  /// Whether the builds took turns in each process.
  bool is_paired = false;
  /// The number of processes in the build that has fewer.
  std::size_t processes = 0;
  /// The first is the best estimate of the change. Empty for exact runs, and with fewer than two samples.
  std::vector<TestResult> tests;
  std::optional<LeadingLayer> leading_layer;

  /// Null if that test was not made.
  [[nodiscard]] const TestResult* result_of(Test test) const;
};

/// A recorder that adds processes while the verdict is inconclusive asks several times, and each time can
/// give a false alarm. So beyond seven processes, a test's `level` falls with the square of their number.
/// Asking after 5, 10 and 20, or after 7, 14, 21 and so on, then gives under 1.65 times the false alarms of
/// asking once.
double level_for_processes(double level, std::size_t processes);

/// The sum of each layer's fastest time in any process.
Comparison best_case_times(std::span<const LayerTimes> layers);

/// Adds the tests on `layers`, which hold `estimate.processes` processes: the best-case and layer tests, and
/// the paired test if `estimate.is_paired`.
void add_layer_tests(Estimate& estimate, std::span<const LayerTimes> layers);

/// Adds the `kMedian` test, unless a build has fewer than two samples.
void add_median_test(Estimate& estimate, std::span<const double> base, std::span<const double> changed);

}  // namespace etinspect
