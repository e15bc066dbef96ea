#pragma once

#include <cstdint>
#include <optional>

#include "numerics/pairing/pairing.h"

namespace etinspect {

/// How two tensors of class scores differ in their predictions. The last dimension holds the classes, and
/// each index into the other dimensions is one position.
struct LogitMetrics {
  std::uint64_t positions = 0;
  /// The number of positions at which both sides have the same top class.
  std::uint64_t agreeing = 0;
  /// The mean over the positions of KL(expected || actual) after a softmax, in nats. NaN for scores
  /// that are not known to be logits.
  double kl = 0;

  [[nodiscard]] double top1() const { return static_cast<double>(agreeing) / static_cast<double>(positions); }
};

/// True for a result that a matrix product made, however it was reshaped, scaled or capped since. Without a
/// graph, only its shape can tell.
bool holds_logits(const Pairing::Pair& pair);

/// Measures top-1 agreement and KL divergence. The shapes must be equal. Null if a position has a
/// NaN, or no finite score.
std::optional<LogitMetrics> measure_logits(const Operand& actual, const Operand& expected);

/// The same for scores of any kind, such as probabilities or a segmentation's channels. Classes are along
/// axis 1 of an image, and else along the last. Null if the tensor cannot hold scores.
std::optional<LogitMetrics> measure_top_classes(const Operand& actual, const Operand& expected);

}  // namespace etinspect
