#include "gate/statistics/comparison.h"

#include <algorithm>
#include <functional>

#include "base/statistics.h"
#include "gate/statistics/mann_whitney.h"

namespace etinspect {

std::optional<double> Comparison::change() const {
  if (!base || !changed) return std::nullopt;
  return *base == *changed ? 0 : *changed / *base - 1;
}

Comparison compare_samples(std::vector<double> base, std::vector<double> changed, bool exact) {
  Comparison comparison{std::move(base), std::move(changed)};
  if (!comparison.base_samples.empty()) comparison.base = median(comparison.base_samples);
  if (!comparison.new_samples.empty()) comparison.changed = median(comparison.new_samples);
  if (comparison.base && comparison.changed && !exact)
    comparison.p_value = mann_whitney_p(comparison.base_samples, comparison.new_samples);
  return comparison;
}

Comparison compare_paired_samples(std::vector<double> base, std::vector<double> changed) {
  if (base.empty() || changed.empty()) return compare_samples(std::move(base), std::move(changed), true);
  std::vector<double> differences(base.size());
  std::ranges::transform(changed, base, differences.begin(), std::minus());
  const double typical = median(base);
  const double p_value = 2 * estimate_paired(base, changed, Keep::kAll).p_value();
  // Some layers are slower in whichever build was loaded second, which changes with each process. A median of
  // an odd number of processes would show all of that as a change; the quartiles lie on either side of it.
  const double rise = (percentile(differences, 0.25) + percentile(differences, 0.75)) / 2;
  return {std::move(base), std::move(changed), typical, std::max(typical + rise, 0.0), p_value};
}

}  // namespace etinspect
