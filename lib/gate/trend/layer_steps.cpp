#include "gate/trend/layer_steps.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/lists.h"
#include "base/statistics.h"
#include "gate/trend/change_points.h"
#include "gate/trend/part_trends.h"

namespace etinspect {
namespace {

/// How many times as long the unchanged layers took. Those are taken to be the layers in the middle, when all
/// are ordered by that factor and weighted by their time.
double machine_slowdown(const std::vector<PartTime>& layers) {
  std::vector<std::pair<double, double>> factors;
  for (const PartTime& layer : layers) {
    if (layer.base > 0 && layer.time > 0) factors.emplace_back(layer.time / layer.base, layer.base);
  }
  return weighted_median(std::move(factors));
}

/// One layer along a series. Figures are fractions of the whole time, with the machine's speed divided out.
struct LayerMoves {
  /// Into each row, from the row before.
  std::vector<std::pair<std::size_t, double>> moves;
  double share = 0;
  /// The standard deviation of a move. A layer seldom steps, so it is taken from the median move.
  double deviation = 0;
};

std::unordered_map<std::string, LayerMoves> moves_of_layers(std::span<const TrendRow> rows) {
  std::unordered_map<std::string, LayerMoves> layers;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const double whole = median(rows[i - 1].times->processes);
    if (rows[i].point->named_by != rows[i - 1].point->named_by || whole <= 0) continue;
    const std::vector<PartTime> parts = parts_against_previous(rows[i], {});
    const double slowdown = machine_slowdown(parts);
    for (const PartTime& part : parts) {
      LayerMoves& layer = layers[part.key];
      layer.moves.emplace_back(i, (part.time / slowdown - part.base) / whole);
      layer.share = std::max(layer.share, part.base / whole);
    }
  }
  for (auto& [key, layer] : layers) {
    std::vector<double> sizes = mapped(layer.moves, [](const auto& move) { return std::abs(move.second); });
    // A layer does not move while the model lacks it.
    sizes.resize(rows.size() - 1);
    layer.deviation = kDeviationsPerMedian * median(std::move(sizes));
  }
  return layers;
}

}  // namespace

std::vector<std::optional<LayerStep>> find_layer_steps(std::span<const TrendRow> rows, double least_change) {
  std::vector<std::optional<LayerStep>> steps(rows.size());
  if (rows.size() < kFewestPointsForNoise) return steps;
  const std::unordered_map<std::string, LayerMoves> layers = moves_of_layers(rows);
  if (layers.empty()) return steps;
  // The layer in the middle defines the machine's speed, and so seems never to move. No layer is therefore
  // taken to be steadier, for its size, than all are on average.
  const double usual = sum_of(layers, [](const auto& layer) { return layer.second.deviation; });
  const std::size_t gaps = rows.size() - 1;
  const double deviations = deviations_for_a_step(gaps * layers.size(), gaps);
  for (const auto& [key, layer] : layers) {
    const double least = std::max(deviations * std::max(layer.deviation, usual * layer.share), least_change);
    for (const auto& [row, move] : layer.moves) {
      if (std::abs(move) >= least && (!steps[row] || std::abs(move) > std::abs(steps[row]->change)))
        steps[row] = LayerStep{key, move};
    }
  }
  return steps;
}

}  // namespace etinspect
