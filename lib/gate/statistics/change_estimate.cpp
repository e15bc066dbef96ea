#include "gate/statistics/change_estimate.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/lists.h"
#include "base/statistics.h"
#include "gate/statistics/student_t.h"

namespace etinspect {
namespace {

/// The logarithm, kept finite where a clock or a counter gives 0.
double log_of_figure(double figure) {
  constexpr double kNextToNothing = 1e-12;
  return std::log(std::max(figure, kNextToNothing));
}

struct TrimmedMean {
  double mean = 0;
  /// The square of that mean's standard error.
  double variance = 0;
  std::size_t kept = 0;
};

TrimmedMean trimmed_mean(std::vector<double> values, Keep keep) {
  std::ranges::sort(values);
  const std::size_t count = values.size();
  const std::size_t first = keep == Keep::kMiddle ? count * 15 / 100 : 0;
  const std::size_t kept =
      keep == Keep::kFastest ? std::min(count, std::max<std::size_t>(4, (count + 1) / 2)) : count - 2 * first;
  const std::span<const double> middle = std::span(values).subspan(first, kept);
  const std::vector<double> clamped =
      mapped(values, [&](double value) { return std::clamp(value, middle.front(), middle.back()); });
  const double centre = mean(clamped);
  const double squares = sum_of(clamped, [&](double value) { return (value - centre) * (value - centre); });
  return {mean(middle), squares / static_cast<double>(kept * (kept - 1)), kept};
}

}  // namespace

Interval ChangeEstimate::interval(double tail) const {
  const double factor = std::exp(student_quantile(tail, degrees_of_freedom) * standard_error);
  return {(1 + change()) / factor - 1, (1 + change()) * factor - 1};
}

double ChangeEstimate::p_value() const {
  if (change() == 0) return 0.5;
  return standard_error > 0
             ? student_tail(std::abs(std::log1p(change())) / standard_error, degrees_of_freedom)
             : 0;
}

ChangeEstimate estimate_separate(std::span<const double> base, std::span<const double> changed, Keep keep) {
  const TrimmedMean before = trimmed_mean(mapped(base, log_of_figure), keep);
  const TrimmedMean after = trimmed_mean(mapped(changed, log_of_figure), keep);
  // The smaller sample sets the degrees of freedom, which is conservative if the counts differ.
  return {std::exp(before.mean), std::exp(after.mean), std::sqrt(before.variance + after.variance),
          2 * (std::min(before.kept, after.kept) - 1)};
}

ChangeEstimate estimate_paired(std::span<const double> base, std::span<const double> changed, Keep keep) {
  std::vector<double> log_ratios(base.size());
  for (std::size_t i = 0; i < base.size(); ++i)
    log_ratios[i] = log_of_figure(changed[i]) - log_of_figure(base[i]);
  const TrimmedMean ratio = trimmed_mean(std::move(log_ratios), keep);
  const double typical = std::exp(log_of_figure(median({base.begin(), base.end()})));
  return {typical, typical * std::exp(ratio.mean), std::sqrt(ratio.variance), ratio.kept - 1};
}

}  // namespace etinspect
