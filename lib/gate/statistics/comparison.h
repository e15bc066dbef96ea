#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace etinspect {

/// One figure in both builds, in the report's unit; `changed` is the new build's. A build
/// without samples has no median.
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
  /// A copy without the samples. A row never shows them, and they would take as much memory as its times.
  [[nodiscard]] Comparison without_samples() const { return {{}, {}, base, changed, p_value}; }
};

/// Fills in the medians, and unless `exact` the p-value of the Mann-Whitney test.
Comparison compare_samples(std::vector<double> base, std::vector<double> changed, bool exact);

/// For samples of which the nth of each side come from one process. The new figure is the base's median plus
/// the mean of the differences' two quartiles, and the p-value is the paired t-test's.
Comparison compare_paired_samples(std::vector<double> base, std::vector<double> changed);

}  // namespace etinspect
