#include "gate/statistics/samples.h"

#include <algorithm>
#include <span>

#include "base/numbers.h"
#include "base/statistics.h"

namespace etinspect {

Extent common_extent(const Series& base, const Series& changed) {
  const auto usual_runs = [](const Series& side) {
    return static_cast<std::size_t>(median(
        side.per_dump([](const std::vector<double>& runs) { return static_cast<double>(runs.size()); })));
  };
  return {std::min(base.dumps(), changed.dumps()), std::min(usual_runs(base), usual_runs(changed))};
}

LayerSamples sample_layer(const Group& group, const Series& times, const Scale& scale, Extent extent) {
  // Work in a branch takes no time when the other is taken, so its floor is that of the runs that took it,
  // weighted by how many did.
  const auto occurs = [&](double ticks) { return !group.has_branches() || ticks > 0; };
  const double frequency = static_cast<double>(std::ranges::count_if(times.ticks, occurs)) /
                           static_cast<double>(times.ticks.size());
  LayerSamples samples;
  for (std::size_t dump = 0; dump < extent.dumps; ++dump) {
    const std::span<const double> runs = times.in_dump(dump);
    double fastest = kInfinity;
    for (const double ticks : runs.first(std::min(runs.size(), extent.runs)))
      fastest = occurs(ticks) ? std::min(fastest, ticks) : fastest;
    samples.fastest.push_back(
        scale((std::isinf(fastest) ? std::ranges::max(times.ticks) : fastest) * frequency));
  }
  constexpr double kLeastShare = 0.001;
  if (mean(times.ticks) < kLeastShare * mean(group.latency.ticks)) return samples;
  Series shares = times;
  for (std::size_t i = 0; i < shares.ticks.size(); ++i)
    shares.ticks[i] /= std::max(group.latency.ticks[i], 1.0);
  samples.shares = shares.per_dump(median);
  return samples;
}

}  // namespace etinspect
