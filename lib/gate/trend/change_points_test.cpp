#include "gate/trend/change_points.h"

#include <cmath>
#include <random>

#include "base/lists.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// Points with a standard deviation of 1%, of which their own processes show `seen`. Each of `steps` adds 6%.
std::vector<Level> noisy_levels(std::size_t count, const std::vector<std::size_t>& steps, std::mt19937& dice,
                                std::optional<double> seen) {
  std::vector<Level> levels;
  double level = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::ranges::count(steps, i) > 0) level += 0.06;
    // The sum of twelve uniform values is nearly normal, and the same in every standard library.
    double noise = -6;
    for (int draw = 0; draw < 12; ++draw) noise += static_cast<double>(dice()) / 0x1p32;
    levels.push_back(
        {level + 0.01 * noise, seen ? std::optional(*seen * *seen) : std::nullopt, seen ? 3U : 0U});
  }
  return levels;
}

std::vector<std::size_t> steps_found(const std::vector<Level>& levels) {
  return mapped(find_change_points(levels, noise_of(levels)), &ChangePoint::position);
}

}  // namespace

TEST_CASE("change points are found where the level moved", "[trend]") {
  std::mt19937 dice(1);
  const std::vector<std::size_t> steps = {20, 23, 400};
  CHECK(steps_found(noisy_levels(500, steps, dice, 0.01)) == steps);
  CHECK(steps_found(noisy_levels(500, steps, dice, std::nullopt)) == steps);
}

TEST_CASE("a flat series seldom gets a step, even if its points vary more than their processes", "[trend]") {
  std::mt19937 dice(2);
  for (const std::optional<double> seen :
       {std::optional(0.01), std::optional(0.002), std::optional<double>()}) {
    int alarms = 0;
    for (int trial = 0; trial < 100; ++trial)
      alarms += steps_found(noisy_levels(20, {}, dice, seen)).empty() ? 0 : 1;
    CHECK(alarms <= 5);
  }
}

TEST_CASE("a steady climb is steps and not noise, and a series that shows no noise has none", "[trend]") {
  std::vector<Level> climb;
  climb.reserve(9);
  for (int i = 0; i < 9; ++i) climb.push_back({0.03 * i, 1e-5, 3});
  CHECK(steps_found(climb).size() == 8);
  CHECK(steps_found({{0}, {1}, {1}}).empty());
}

}  // namespace etinspect::testing
