// Every test of a diff is the same t-test, on the logarithm of one figure from each process. It is Yuen's
// form of the test: some processes are left out of the mean, and count in the variance as the nearest one
// kept.
#pragma once

#include <cstddef>
#include <span>

namespace etinspect {

struct Interval {
  double low = 0;
  double high = 0;
};

/// How much one figure changed between two builds, and how precisely that is known.
struct ChangeEstimate {
  double base = 0;
  double changed = 0;
  /// The standard error of log(changed / base). Those of independent estimates add in squares.
  double log_error = 0;
  std::size_t degrees_of_freedom = 1;

  /// As a fraction of the base.
  [[nodiscard]] double change() const { return base == changed ? 0 : changed / base - 1; }
  /// The true change is below `low` with probability `tail`, and likewise above `high`. The default gives the
  /// 95% interval.
  [[nodiscard]] Interval interval(double tail = 0.025) const;
  /// The one-sided p-value: how often an unchanged build would move at least this far in this direction.
  [[nodiscard]] double p_value() const;
};

/// Which processes the mean is taken over.
enum class Keep {
  kAll,
  /// All but the fastest and the slowest 15%, rounded down: five of seven.
  kMiddle,
  /// The faster half, and at least four. Noise only adds time, so they are the least disturbed. Three would
  /// not do: too often the only three undisturbed processes all ran the same build.
  kFastest,
};

/// For builds that ran in separate processes. Each side has at least two figures.
ChangeEstimate estimate_separate(std::span<const double> base, std::span<const double> changed, Keep keep);

/// For builds that took turns: `base[i]` and `changed[i]` are from one process, of at least two. Only their
/// ratio counts, so whatever made that process faster or slower than the others cancels.
ChangeEstimate estimate_paired(std::span<const double> base, std::span<const double> changed, Keep keep);

}  // namespace etinspect
