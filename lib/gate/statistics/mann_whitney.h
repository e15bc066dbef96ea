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

/// The one-sided p of samples of these sizes that do not overlap, which is the least possible.
double least_p(std::size_t a, std::size_t b);

/// Whether any outcome could be significant with samples of these sizes.
bool can_be_significant(std::size_t a, std::size_t b);

/// The 95% interval of `b / a - 1` that goes with the test (Hodges-Lehmann, on ratios). Null if the
/// samples are too few, or not positive.
std::optional<Interval> change_interval(std::span<const double> a, std::span<const double> b);

}  // namespace etinspect
