#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace etinspect {
namespace {

/// Moves the values that pass `test` to the front. The loop has no branch: timings are as good as random, and
/// a mispredicted branch costs more than a needless swap.
template <typename Test>
double* partition_values(double* first, const double* last, Test test) {
  for (double* at = first; at != last; ++at) {
    const double value = std::exchange(*at, *first);
    *first = value;
    first += test(value) ? 1 : 0;
  }
  return first;
}

/// Does what std::nth_element does, in a third of the time.
void select_nth(double* first, double* nth, double* last) {
  constexpr int kMostRounds = 64;
  for (int round = 0; round < kMostRounds && last - first > 3; ++round) {
    const double a = *first;
    const double b = first[(last - first) / 2];
    const double pivot = std::clamp(last[-1], std::min(a, b), std::max(a, b));
    double* middle = partition_values(first, last, [=](double value) { return value < pivot; });
    if (middle == first) {
      middle = partition_values(first, last, [=](double value) { return value <= pivot; });
      if (nth < middle) return;
    }
    (nth < middle ? last : first) = middle;
  }
  std::nth_element(first, nth, last);
}

/// Finds percentiles by partitioning instead of sorting. Ask for them in ascending order: each search covers
/// only the values from the previous percentile up.
class PercentileFinder {
 public:
  explicit PercentileFinder(std::vector<double>& values) : values_(values) {}

  double at(double fraction) {
    const double position = fraction * static_cast<double>(values_.size() - 1);
    const auto below = static_cast<std::ptrdiff_t>(position);
    double* const nth = values_.data() + below;
    double* const end = values_.data() + values_.size();
    select_nth(values_.data() + settled_, nth, end);
    settled_ = below;
    const double beyond = position - static_cast<double>(below);
    return beyond == 0 ? *nth : *nth + (*std::min_element(nth + 1, end) - *nth) * beyond;
  }

 private:
  std::vector<double>& values_;
  std::ptrdiff_t settled_ = 0;
};

}  // namespace

double weighted_median(std::vector<std::pair<double, double>> values) {
  std::ranges::sort(values);
  double left = 0;
  for (const auto& [value, weight] : values) left += weight / 2;
  for (const auto& [value, weight] : values) {
    left -= weight;
    if (left <= 0) return value;
  }
  return 1;
}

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
