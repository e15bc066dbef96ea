#include "gate/trend/change_points.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/statistics.h"
#include "gate/statistics/student_t.h"

namespace etinspect {
namespace {

/// Running sums, from which the mean and the squared error of any stretch follow at once. Each point is
/// weighted by one over its variance.
class StretchSums {
 public:
  StretchSums(std::span<const Level> levels, const LevelNoise& noise) : sums_(levels.size() + 1) {
    // Keeps the weights finite for deterministic runs, whose variance is 0.
    constexpr double kLeastVariance = 1e-8;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double own = std::max(levels[i].variance.value_or(0), noise.within_points);
      const double weight = 1 / std::max(own + noise.between_points, kLeastVariance);
      const double value = levels[i].value - levels.front().value;
      sums_[i + 1] = {sums_[i].weights + weight, sums_[i].values + weight * value,
                      sums_[i].squares + weight * value * value};
    }
  }

  [[nodiscard]] double mean(std::size_t start, std::size_t end) const {
    return (sums_[end].values - sums_[start].values) / (sums_[end].weights - sums_[start].weights);
  }

  [[nodiscard]] double error(std::size_t start, std::size_t end) const {
    return sums_[end].squares - sums_[start].squares -
           mean(start, end) * (sums_[end].values - sums_[start].values);
  }

 private:
  struct Sums {
    double weights = 0;
    double values = 0;
    double squares = 0;
  };

  std::vector<Sums> sums_;
};

/// Estimates the variance of one point from the differences between neighbours. It uses their median absolute
/// deviation, which ignores both a few steps and a steady drift.
double variance_from_neighbours(std::span<const Level> levels) {
  std::vector<double> differences;
  for (std::size_t i = 1; i < levels.size(); ++i)
    differences.push_back(levels[i].value - levels[i - 1].value);
  const double drift = median(differences);
  const double deviation =
      kDeviationsPerMedian * median(mapped(differences, [&](double each) { return std::abs(each - drift); }));
  return deviation * deviation / 2;
}

}  // namespace

double deviations_for_a_step(std::size_t chances, std::size_t degrees_of_freedom) {
  constexpr std::size_t kAsGoodAsNormal = 200;
  constexpr double kFalseSteps = 0.01;
  return student_quantile(kFalseSteps / 2 / static_cast<double>(chances),
                          std::min(degrees_of_freedom, kAsGoodAsNormal));
}

LevelNoise noise_of(std::span<const Level> levels) {
  LevelNoise noise;
  std::vector<double> variances;
  for (const Level& level : levels) {
    if (level.variance) variances.push_back(*level.variance);
    noise.degrees_of_freedom += level.degrees_of_freedom;
  }
  if (!variances.empty()) noise.within_points = median(std::move(variances));
  if (levels.size() < kFewestPointsForNoise) return noise;
  noise.between_points = std::max(variance_from_neighbours(levels) - noise.within_points, 0.0);
  // A median deviation is about as precise as a standard deviation of half as many values.
  if (noise.degrees_of_freedom == 0 || noise.between_points > noise.within_points)
    noise.degrees_of_freedom = levels.size() / 2;
  return noise;
}

std::vector<ChangePoint> find_change_points(std::span<const Level> levels, const LevelNoise& noise) {
  const std::size_t count = levels.size();
  if (count < 2 || noise.degrees_of_freedom == 0) return {};
  // One cut lowers the error by the square of its t statistic.
  const double t = deviations_for_a_step(count - 1, noise.degrees_of_freedom);
  const double penalty = t * t;
  const StretchSums sums(levels, noise);
  // For the first `end` points: the least cost, and where the last stretch then starts.
  std::vector<double> least_cost(count + 1);
  std::vector<std::size_t> last_start(count + 1);
  struct Start {
    std::size_t position = 0;
    double cost = 0;
  };
  std::vector<Start> starts(1);
  for (std::size_t end = 1; end <= count; ++end) {
    for (Start& start : starts)
      start.cost = least_cost[start.position] + sums.error(start.position, end) + penalty;
    const Start best = std::ranges::min(starts, {}, &Start::cost);
    least_cost[end] = best.cost;
    last_start[end] = best.position;
    // Prune the starts that cost more than the best plus one penalty, since they can never win. A flat series
    // prunes none, so their number is limited too, which keeps the time linear.
    std::erase_if(starts, [&](const Start& start) { return start.cost > best.cost + penalty; });
    constexpr std::size_t kMostStarts = 200;
    if (starts.size() >= kMostStarts) starts.erase(std::ranges::max_element(starts, {}, &Start::cost));
    starts.push_back({end});
  }
  std::vector<ChangePoint> points;
  for (std::size_t end = count; last_start[end] > 0; end = last_start[end]) {
    const std::size_t start = last_start[end];
    points.push_back({start, sums.mean(start, end) - sums.mean(last_start[start], start)});
  }
  std::ranges::reverse(points);
  return points;
}

}  // namespace etinspect
