// The t-test behind a diff's verdict. Its samples are the logarithms of one figure from each process. It is
// Yuen's test: it compares trimmed means, and takes their variance from the winsorized samples, in which each
// trimmed value is replaced by the nearest one kept.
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
  /// The standard error of log(changed / base). Independent estimates combine by adding its squares.
  double standard_error = 0;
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
  /// The faster half, and at least four. Noise only adds time, so these are the least disturbed. Three are
  /// too few: it happens too often that only three processes are undisturbed and all ran the same build.
  kFastest,
};

/// For builds that ran in separate processes. Each side has at least two figures.
ChangeEstimate estimate_separate(std::span<const double> base, std::span<const double> changed, Keep keep);

/// For builds that took turns: `base[i]` and `changed[i]` are from one process, of at least two. Only their
/// ratio counts, so whatever made that process faster or slower than the others cancels.
ChangeEstimate estimate_paired(std::span<const double> base, std::span<const double> changed, Keep keep);

}  // namespace etinspect
