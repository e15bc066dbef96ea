#pragma once

#include <optional>
#include <span>
#include <string>

#include "gate/statistics/samples.h"

namespace etinspect {

/// What the layers whose share of a run changed beyond doubt did to the latency.
struct LayerChange {
  /// As a fraction of the base's latency without its stalls.
  double effect = 0;
  /// The layer that did most in that direction, and its own change; null for one that was added.
  std::string key;
  std::optional<double> own_change;
};

/// A machine that runs slower as a whole leaves shares as they are. They are measured against the unchanged
/// layers, taken to be those whose change is the median one, weighted by time. `level` is the one-sided level
/// per layer.
LayerChange compare_layer_shares(std::span<const LayerPair> layers, double level);

}  // namespace etinspect
