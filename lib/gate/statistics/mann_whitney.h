#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "gate/statistics/change_estimate.h"

namespace etinspect {

inline constexpr double kSignificance = 0.05;

/// The two-sided p of the Mann-Whitney U test. Exact, ties included, for small samples; otherwise normal,
/// with tie and continuity corrections. Both samples have at least one value.
double mann_whitney_p(std::span<const double> a, std::span<const double> b);

/// The 95% interval of `b / a - 1` that goes with the test (Hodges-Lehmann, on ratios). Null if the
/// samples are too few, or not positive.
std::optional<Interval> change_interval(std::span<const double> a, std::span<const double> b);

}  // namespace etinspect
