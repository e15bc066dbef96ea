#pragma once

#include <optional>
#include <span>
#include <vector>

namespace etinspect {

// All of these take at least one value. Percentiles interpolate linearly, as NumPy's do.

struct Summary {
  double min = 0, p10 = 0, p50 = 0, p90 = 0, p99 = 0, max = 0, mean = 0;
  /// The sample's; null for one value.
  std::optional<double> stddev;
};

Summary summarize(std::vector<double> values);
double percentile(std::vector<double> values, double fraction);
inline double median(std::vector<double> values) { return percentile(std::move(values), 0.5); }
double mean(std::span<const double> values);

}  // namespace etinspect
