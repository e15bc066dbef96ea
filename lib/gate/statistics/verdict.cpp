#include "gate/statistics/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/statistics.h"

namespace etinspect {
namespace {

// The three tests share an error budget of about 2%. These are one-sided levels. A test must also find the
// change beyond the threshold, so it errs less often than its level; docs/ci.md has the measured rates.
constexpr double kMedianLevel = 0.005;
constexpr double kLayerLevel = 0.006;
constexpr double kFloorLevel = 0.02;
/// Chance seldom moves a floor far past the threshold, so there less agreement between dumps is enough.
constexpr double kFarFloorLevel = 0.12;
constexpr double kFar = 1.4;
constexpr double kBeyondLuck = 4;
/// At which the floor counts as having risen by less than the threshold.
constexpr double kRefutingLevel = 0.1;
/// For a test that stands alone.
constexpr double kSoleLevel = kSignificance / 2;

/// With four dumps a side no outcome reaches the lower levels, and samples that do not overlap must count.
double attainable(double level, const Comparison& times) {
  return std::max(level, least_p(times.base_samples.size(), times.new_samples.size()) * 1.000001);
}

class Judge {
 public:
  Judge(const Estimate& estimate, const Policy& policy)
      : estimate_(estimate), times_(estimate.times), policy_(policy) {}

  /// `sign` is 1 to look for a slowdown and -1 for a gain.
  [[nodiscard]] std::vector<Evidence> evidence(double sign) const {
    std::vector<Evidence> found;
    // Only a slowdown fails a gate, so only it draws on the error budget.
    const double level = estimate_.layers && sign > 0 ? attainable(kMedianLevel, times_) : kSoleLevel;
    if (sign * samples_change() > least(*times_.base) && samples_p() < level)
      found.push_back(Evidence::kSamples);
    if (!estimate_.layers) return found;
    const double floor = sign * estimate_.floors->change();
    if (floor > least_floor() &&
        estimate_.floors->p_value(sign > 0) <= (floor > kFar * least_floor() ? kFarFloorLevel : kFloorLevel))
      found.push_back(Evidence::kFloor);
    // Shares cannot tell one slower layer from all the others getting faster, but floors can.
    if (sign * estimate_.layers->effect > least_floor() && floor > least_floor() / 2)
      found.push_back(Evidence::kLayer);
    return found;
  }

  [[nodiscard]] bool samples_are_slower() const { return samples_change() > least(*times_.base); }

  /// Whether a slowdown is in the figures that nothing rules out.
  [[nodiscard]] bool has_open_slowdown() const {
    if (policy_.exact) return false;
    // A slowdown that comes and goes leaves the floor alone, so the floor cannot overrule samples that agree.
    if (samples_are_slower()) return samples_p() < kSoleLevel || !floor_is_within();
    if (!estimate_.floors) return false;
    // The base's medians may all be disturbed, so they cannot explain away a floor that rose this much.
    if (estimate_.floors->change() > kBeyondLuck * least_floor()) return true;
    if (estimate_.interval && estimate_.interval->high < least(*times_.base)) return false;
    return estimate_.floors->change() > least_floor() || has_slower_layers();
  }

  /// The best of the tests' one-sided p-values for a slowdown.
  [[nodiscard]] double best_p() const {
    return std::min(samples_change() > 0 ? samples_p() : 0.5,
                    estimate_.layers ? estimate_.floors->p_value(true) : 0.5);
  }

 private:
  [[nodiscard]] double least(double base) const {
    return std::max(policy_.threshold, base > 0 ? policy_.allowance / base : 0);
  }
  [[nodiscard]] double least_floor() const { return least(estimate_.floors->base()); }
  [[nodiscard]] double samples_p() const { return times_.p_value.value_or(0) / 2; }
  /// From a base of 0 any rise is infinite, so there the allowance alone decides.
  [[nodiscard]] double samples_change() const {
    return std::abs(times_.delta()) > policy_.allowance ? *times_.change() : 0;
  }

  [[nodiscard]] bool floor_refutes_slowdown() const {
    return estimate_.floors->p_value(false, 1 + least_floor()) <= kRefutingLevel;
  }

  /// A floor that fell may only be one lucky dump, so it must refute the layers to overrule them.
  [[nodiscard]] bool has_slower_layers() const {
    return estimate_.layers && estimate_.layers->effect > least_floor() &&
           (estimate_.floors->change() > 0 || !floor_refutes_slowdown());
  }

  [[nodiscard]] bool floor_is_within() const {
    if (!estimate_.layers || estimate_.floors->change() > least_floor() || has_slower_layers()) return false;
    return estimate_.floors->change() < least_floor() / 2 || floor_refutes_slowdown();
  }

  const Estimate& estimate_;
  const Comparison& times_;
  const Policy& policy_;
};

/// A test's z score grows with the root of the number of dumps, if the change is as large as it looks.
std::size_t dumps_to_settle(std::size_t dumps, double p) {
  constexpr std::size_t kAdvised = 7;
  constexpr double kWantedZ = 2.9;
  if (dumps < kEnoughDumps) return kAdvised - dumps;
  double z = 1;
  while (z < kWantedZ && std::erfc(z / std::sqrt(2)) / 2 > p) z += 0.05;
  const auto wanted =
      static_cast<std::size_t>(std::ceil(static_cast<double>(dumps) * std::pow(kWantedZ / z, 2)));
  return std::clamp(wanted, std::max(dumps + 2, kAdvised), 4 * dumps) - dumps;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"faster", "same", "inconclusive", "slower"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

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

void add_layer_evidence(Estimate& estimate, std::span<const LayerPair> layers, Extent extent, bool by_dump) {
  estimate.floors.emplace(layers, extent.dumps);
  if (by_dump) estimate.layers = compare_layer_shares(layers, attainable(kLayerLevel, estimate.times));
}

Decision decide(const Estimate& estimate, const Policy& policy, std::size_t dumps) {
  const Comparison& times = estimate.times;
  if (!times.base || !times.changed) return {};
  if (!policy.exact && !can_be_significant(times.base_samples.size(), times.new_samples.size()))
    return {.more_dumps = dumps_to_settle(dumps, 1)};
  const Judge judge(estimate, policy);
  if (std::vector<Evidence> slower = judge.evidence(1); !slower.empty())
    return {Verdict::kSlower, std::move(slower)};
  if (judge.has_open_slowdown()) return {.more_dumps = dumps_to_settle(dumps, judge.best_p())};
  std::vector<Evidence> faster = judge.evidence(-1);
  const Verdict verdict = faster.empty() ? Verdict::kSame : Verdict::kFaster;
  return {verdict, std::move(faster), judge.samples_are_slower()};
}

}  // namespace etinspect
