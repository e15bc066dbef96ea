#include "time/growth.h"

#include <cmath>
#include <span>

#include "base/lists.h"
#include "base/statistics.h"
#include "time/rollup.h"

namespace etinspect {
namespace {

using StepTimes = std::vector<std::vector<double>>;

constexpr std::size_t kTenths = 10;

/// Cuts each sequence of decode steps into `parts` equal parts. `first` is the median step time over all the
/// sequences' first parts, and `last` that over their last parts.
struct SequenceEnds {
  double first = 0;
  double last = 0;
  /// The number of steps behind each of the two medians.
  std::size_t samples = 0;

  SequenceEnds(std::span<const std::vector<double>> sequences, std::size_t parts) {
    std::vector<double> firsts;
    std::vector<double> lasts;
    for (const std::vector<double>& steps : sequences) {
      const auto length = static_cast<std::ptrdiff_t>(steps.size() / parts);
      firsts.insert(firsts.end(), steps.begin(), steps.begin() + length);
      lasts.insert(lasts.end(), steps.end() - length, steps.end());
    }
    samples = firsts.size();
    first = median(std::move(firsts));
    last = median(std::move(lasts));
  }

  [[nodiscard]] double log_change() const { return std::log(last / first); }
};

/// The standard deviation of log(step time). It is estimated from the differences between neighbouring steps,
/// so that steady growth does not count as noise.
double noise_between_steps(const StepTimes& sequences) {
  // For normal noise, the median distance between two samples is this many standard deviations.
  constexpr double kMedianDistance = 0.954;
  std::vector<double> distances;
  for (const std::vector<double>& steps : sequences) {
    for (std::size_t i = 1; i < steps.size(); ++i) {
      if (steps[i] > 0 && steps[i - 1] > 0) distances.push_back(std::abs(std::log(steps[i] / steps[i - 1])));
    }
  }
  return distances.empty() ? 0 : median(std::move(distances)) / kMedianDistance;
}

}  // namespace

std::optional<double> growth_of_steps(const StepTimes& sequences) {
  const StepTimes long_enough =
      filtered(sequences, [](const std::vector<double>& steps) { return steps.size() >= kTenths; });
  if (long_enough.empty()) return std::nullopt;
  const SequenceEnds tenths(long_enough, kTenths);
  const double change = tenths.log_change();
  if (!std::isfinite(change)) return std::nullopt;
  for (const std::vector<double>& steps : long_enough) {
    if (!(SequenceEnds({&steps, 1}, kTenths).log_change() * change > 0)) return std::nullopt;
  }
  // The change must exceed 4 standard errors. For a difference of two medians of n samples each, the standard
  // error is about 1.8 * noise / sqrt(n). The change must also exceed about 5%, since a machine's speed
  // drifts by a few percent, which more steps do not average out.
  constexpr double kLeastErrors = 4;
  constexpr double kLeastChange = 0.05;
  const double noise = noise_between_steps(long_enough);
  const auto stands_out = [&](const SequenceEnds& ends, double least) {
    const double error = 1.8 * noise / std::sqrt(static_cast<double>(ends.samples));
    return ends.log_change() * std::copysign(1.0, change) > std::max(least, kLeastErrors * error);
  };
  if (!stands_out(tenths, kLeastChange)) return std::nullopt;
  // With under three steps in a tenth, one slow step can move that tenth's median. The first and last thirds
  // must then confirm the change.
  const bool has_short_tenths = tenths.samples < 3 * long_enough.size();
  if (has_short_tenths && !stands_out(SequenceEnds(long_enough, 3), std::abs(change) / 5))
    return std::nullopt;
  return std::expm1(change);
}

std::optional<Growth> growth_of(const Group& group, std::vector<std::vector<std::size_t>> sequences) {
  std::erase_if(sequences, [](const std::vector<std::size_t>& steps) { return steps.size() < kTenths; });
  const auto times_in = [&](const Series& series) {
    return mapped(sequences, [&](const std::vector<std::size_t>& steps) {
      return mapped(steps, [&](std::size_t run) { return series.ticks[run]; });
    });
  };
  const std::optional<double> change = growth_of_steps(times_in(group.latency()));
  if (!change) return std::nullopt;
  Growth growth{&group, *change};
  growth.steps = static_cast<std::size_t>(median(mapped(
      sequences, [](const std::vector<std::size_t>& steps) { return static_cast<double>(steps.size()); })));
  for (const Bucket& bucket : roll_up(group, group.runtime(), {By::kOp})) {
    const SequenceEnds ends(times_in(group.series(bucket)), kTenths);
    if (!growth.op.empty() && ends.last - ends.first <= growth.op_ticks) continue;
    growth.op = bucket.key.text;
    growth.op_ticks = ends.last - ends.first;
  }
  return growth;
}

}  // namespace etinspect
