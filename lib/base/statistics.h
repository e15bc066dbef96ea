#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace etinspect {

// All of these take at least one value. Percentiles interpolate linearly, as NumPy's do.

struct Summary {
  double min = 0, p10 = 0, p50 = 0, p90 = 0, p99 = 0, max = 0, mean = 0;
  /// The sample standard deviation; null for one value.
  std::optional<double> stddev;
};

Summary summarize(std::vector<double> values);
double percentile(std::vector<double> values, double fraction);
inline double median(std::vector<double> values) { return percentile(std::move(values), 0.5); }
/// The value that splits the weights in half; 1 if there is none. Pairs are a value and its weight.
double weighted_median(std::vector<std::pair<double, double>> values);
double mean(std::span<const double> values);

}  // namespace etinspect
