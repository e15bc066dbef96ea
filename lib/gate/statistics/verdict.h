#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gate/statistics/floor.h"
#include "gate/statistics/layer_shares.h"
#include "gate/statistics/mann_whitney.h"

namespace etinspect {

enum class Verdict { kFaster, kSame, kInconclusive, kSlower };
std::string_view name_of(Verdict verdict);

/// One figure on both sides, in the report's unit. A side without samples has no median.
struct Comparison {
  std::vector<double> base_samples;
  std::vector<double> new_samples;
  std::optional<double> base;
  std::optional<double> changed;
  std::optional<double> p_value;

  /// A missing side counts as 0.
  [[nodiscard]] double delta() const { return changed.value_or(0) - base.value_or(0); }
  /// As a fraction of the base.
  [[nodiscard]] std::optional<double> change() const;
  [[nodiscard]] std::string_view status() const { return !base ? "added" : !changed ? "removed" : "matched"; }
  /// For a row, whose samples are never shown and would be as large as the dumps' columns.
  [[nodiscard]] Comparison without_samples() const { return {{}, {}, base, changed, p_value}; }
};

/// Fills in the medians, and unless `exact` the test.
Comparison compare_samples(std::vector<double> base, std::vector<double> changed, bool exact);

/// The statistics of one method and phase, before any policy.
struct Estimate {
  Comparison times;
  std::optional<Interval> interval;
  /// Null when a counter or another metric is compared.
  std::optional<Floors> floors;
  /// Set when there are enough dumps to test floors and layers by.
  std::optional<LayerChange> layers;
};

/// Adds the floors of `layers`, and with `by_dump` their shares.
void add_layer_evidence(Estimate& estimate, std::span<const LayerPair> layers, Extent extent, bool by_dump);

/// With this many dumps a side, each is one sample.
inline constexpr std::size_t kEnoughDumps = 4;

struct Policy {
  /// A change counts if it is more than this fraction of the base, and more than the allowance.
  double threshold = 0.05;
  double allowance = 0;
  /// For deterministic runs: any difference is real.
  bool exact = false;
};

enum class Evidence { kSamples, kFloor, kLayer };

struct Decision {
  Verdict verdict = Verdict::kInconclusive;
  /// The tests that found the change.
  std::vector<Evidence> evidence;
  /// True if the samples were beyond the threshold, and the floors showed that to be noise.
  bool is_refuted = false;
  /// For an inconclusive one, about how many more dumps a side would settle it; null if none would.
  std::optional<std::size_t> more_dumps;
};

/// `dumps` is how many the smaller side has.
Decision decide(const Estimate& estimate, const Policy& policy, std::size_t dumps);

}  // namespace etinspect
