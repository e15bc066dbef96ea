#include "gate/statistics/layer_shares.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "gate/statistics/mann_whitney.h"

namespace etinspect {
namespace {

/// For each dump of a side, by what factor the unchanged layers' shares differ from `usual` ones.
std::vector<double> yardsticks(std::span<const std::pair<const LayerPair*, double>> usual,
                               LayerSamples LayerPair::*side) {
  std::vector<double> factors((usual.front().first->*side).shares.size());
  std::vector<std::pair<double, double>> ratios(usual.size());
  for (std::size_t dump = 0; dump < factors.size(); ++dump) {
    for (std::size_t i = 0; i < usual.size(); ++i)
      ratios[i] = {(usual[i].first->*side).shares[dump] / usual[i].second, usual[i].second};
    factors[dump] = weighted_median(ratios);
  }
  return factors;
}

std::vector<double> against(std::vector<double> shares, const std::vector<double>& yardstick) {
  shares.resize(yardstick.size());
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = yardstick[i] > 0 ? shares[i] / yardstick[i] : 0;
  return shares;
}

/// The base's usual run, in the units of its yardstick. It is the sum of the layers' usual shares, and not 1:
/// a run that outlasts its time slice always waits somewhere, and that wait would dilute every change.
double undisturbed_run(std::span<const LayerPair> layers, const std::vector<double>& yardstick) {
  double shares = 0;
  double floor_with_shares = 0;
  double floor = 0;
  for (const LayerPair& layer : layers) {
    floor += layer.base.floor();
    if (layer.base.shares.empty()) continue;
    shares += median(against(layer.base.shares, yardstick));
    floor_with_shares += layer.base.floor();
  }
  return shares * floor / floor_with_shares;
}

}  // namespace

LayerChange compare_layer_shares(std::span<const LayerPair> layers, double level) {
  std::vector<std::pair<const LayerPair*, double>> usual;
  double common = 0;
  double all = 0;
  for (const LayerPair& layer : layers) {
    const double floors = layer.base.floor() + layer.changed.floor();
    all += floors;
    if (layer.base.shares.empty() || layer.changed.shares.empty()) continue;
    // Taken from both sides alike, so that the yardstick favours neither.
    std::vector<double> pooled = layer.base.shares;
    pooled.insert(pooled.end(), layer.changed.shares.begin(), layer.changed.shares.end());
    if (const double share = median(std::move(pooled)); share > 0) {
      usual.emplace_back(&layer, share);
      common += floors;
    }
  }
  // Two lowerings have too little in common to measure against.
  if (common <= all / 2) return {};
  const std::vector<double> base_yardstick = yardsticks(usual, &LayerPair::base);
  const std::vector<double> new_yardstick = yardsticks(usual, &LayerPair::changed);
  const double whole = undisturbed_run(layers, base_yardstick);
  constexpr double kLeastEffect = 0.002;
  std::vector<LayerChange> found;
  double sum = 0;
  for (const LayerPair& layer : layers) {
    if (layer.base.shares.empty() && layer.changed.shares.empty()) continue;
    const std::vector<double> before = against(layer.base.shares, base_yardstick);
    const std::vector<double> after = against(layer.changed.shares, new_yardstick);
    const double effect = (median(after) - median(before)) / whole;
    if (!(std::abs(effect) > kLeastEffect) || mann_whitney_p(before, after) / 2 > level) continue;
    found.push_back({effect, layer.key,
                     median(before) > 0 ? std::optional(median(after) / median(before) - 1) : std::nullopt});
    sum += effect;
  }
  if (found.empty()) return {};
  LayerChange most = std::ranges::max(found, {}, [&](const LayerChange& each) { return each.effect * sum; });
  most.effect = sum;
  return most;
}

}  // namespace etinspect
