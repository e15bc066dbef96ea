#include "time/growth.h"

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// Steps of 100 that rise by `slope` each, and swing by `noise` from one to the next.
std::vector<double> rising_steps(int count, double slope, double noise = 0) {
  std::vector<double> steps;
  steps.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) steps.push_back(100 + slope * i + (i % 2 == 0 ? -noise : noise));
  return steps;
}

}  // namespace

TEST_CASE("growth is the last tenth against the first", "[tokens]") {
  CHECK(growth_of_steps({rising_steps(100, 1)}).value() == close_to(194.5 / 104.5 - 1));
  CHECK(growth_of_steps({rising_steps(100, -0.5), rising_steps(5, 50)}).value() < 0);
  CHECK_FALSE(growth_of_steps({rising_steps(9, 10)}));
}

TEST_CASE("growth must stand out from the noise, in every request alike", "[tokens]") {
  CHECK(growth_of_steps({rising_steps(40, 0.5, 1)}));
  CHECK_FALSE(growth_of_steps({rising_steps(40, 0.5, 15)}));
  CHECK_FALSE(growth_of_steps({rising_steps(40, 0.05)}));
  CHECK_FALSE(growth_of_steps({rising_steps(40, 2), rising_steps(40, 2), rising_steps(40, -0.1)}));
  std::vector<double> stalled = rising_steps(12, 0);
  stalled.back() = 4000;
  CHECK_FALSE(growth_of_steps({stalled}));
}

}  // namespace etinspect::testing
