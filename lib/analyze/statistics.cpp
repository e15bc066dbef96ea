#include "analyze/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace etinspect {
namespace {

/// Partitions as far as needed instead of sorting. Asked for ascending fractions, each search is over
/// what the last one left.
class PercentileFinder {
 public:
  explicit PercentileFinder(std::vector<double>& values) : values_(values) {}

  double at(double fraction) {
    const double position = fraction * static_cast<double>(values_.size() - 1);
    const auto below = static_cast<std::ptrdiff_t>(position);
    const auto nth = values_.begin() + below;
    std::nth_element(values_.begin() + settled_, nth, values_.end());
    settled_ = below;
    const double beyond = position - static_cast<double>(below);
    return beyond == 0 ? *nth : *nth + (*std::min_element(nth + 1, values_.end()) - *nth) * beyond;
  }

 private:
  std::vector<double>& values_;
  std::ptrdiff_t settled_ = 0;
};

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double percentile(std::vector<double> values, double fraction) {
  return PercentileFinder(values).at(fraction);
}

Summary summarize(std::vector<double> values) {
  Summary summary{.min = values.front(), .max = values.front(), .mean = mean(values)};
  double squares = 0;
  for (const double value : values) {
    summary.min = std::min(summary.min, value);
    summary.max = std::max(summary.max, value);
    squares += (value - summary.mean) * (value - summary.mean);
  }
  if (values.size() > 1) summary.stddev = std::sqrt(squares / static_cast<double>(values.size() - 1));
  PercentileFinder finder(values);
  summary.p10 = finder.at(0.10);
  summary.p50 = finder.at(0.50);
  summary.p90 = finder.at(0.90);
  summary.p99 = finder.at(0.99);
  return summary;
}

}  // namespace etinspect
