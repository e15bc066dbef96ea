// Where a noisy series changes its level. The method is PELT (Killick, Fearnhead and Eckley, 2012): of all
// ways to cut the series into flat stretches, it finds the one with the least squared error plus a penalty
// for each cut.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace etinspect {

/// In a shorter series, the steps themselves would be taken for the noise between points.
inline constexpr std::size_t kFewestPointsForNoise = 6;
/// The standard deviation of normal noise, as a multiple of its median absolute deviation.
inline constexpr double kDeviationsPerMedian = 1.4826;

/// How many standard deviations a change must reach, so that about one flat series in a hundred gets a step.
/// `chances` is the number of changes that are tested.
double deviations_for_a_step(std::size_t chances, std::size_t degrees_of_freedom);

/// One point of a series.
struct Level {
  /// The logarithm of its time.
  double value = 0;
  /// The variance of `value`, estimated from the point's own processes. Null if it has only one.
  std::optional<double> variance;
  std::size_t degrees_of_freedom = 0;
};

struct LevelNoise {
  /// The median of the points' `Level::variance`.
  double within_points = 0;
  /// The further variance between neighbouring points, as when a machine is slower on some days.
  double between_points = 0;
  /// 0 if the series shows nothing of its noise.
  std::size_t degrees_of_freedom = 0;
};

LevelNoise noise_of(std::span<const Level> levels);

struct ChangePoint {
  /// The position of the first point at the new level.
  std::size_t position = 0;
  /// The mean of the stretch that starts there, minus that of the stretch before.
  double rise = 0;
};

/// In order of position.
std::vector<ChangePoint> find_change_points(std::span<const Level> levels, const LevelNoise& noise);

}  // namespace etinspect
