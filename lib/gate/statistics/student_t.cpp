#include "gate/statistics/student_t.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace etinspect {
namespace {

/// The series below has a term for every two degrees. Beyond this many, the distribution hardly changes.
constexpr std::size_t kMostDegrees = 1000;

/// For t = sqrt(degrees) * tan(angle), the tail is a finite series in the angle's cosine.
double tail_at_angle(double angle, std::size_t degrees) {
  const bool is_odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = is_odd ? cosine : 1;
  double series = 0;
  for (std::size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  const double central =
      is_odd ? (angle + std::sin(angle) * series) * 2 / std::numbers::pi : std::sin(angle) * series;
  return std::clamp((1 - central) / 2, 0.0, 1.0);
}

}  // namespace

double student_tail(double t, std::size_t degrees) {
  degrees = std::min(degrees, kMostDegrees);
  return tail_at_angle(std::atan(t / std::sqrt(static_cast<double>(degrees))), degrees);
}

double student_quantile(double tail, std::size_t degrees) {
  constexpr int kHalvings = 50;
  degrees = std::min(degrees, kMostDegrees);
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::midpoint(low, high);
    (tail_at_angle(middle, degrees) > tail ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees)) * std::tan(low);
}

}  // namespace etinspect
