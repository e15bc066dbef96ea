#pragma once

#include <optional>
#include <vector>

#include "base/outcome.h"
#include "numerics/logits.h"
#include "numerics/pairing.h"

namespace etinspect {

/// Without a gate, a value has diverged below this signal-to-noise ratio, in dB.
inline constexpr double kDivergedBelow = 60;

struct ComparedValue {
  const Pairing::Pair* pair = nullptr;
  Metrics metrics;
  std::optional<LogitMetrics> logits;
  /// Null without a gate.
  std::optional<bool> passed;
  /// The nodes since the last compared value, in graph order: where a new error must have come from.
  std::vector<const Node*> covers;
};

struct ValueComparison {
  const Pairing* pairing = nullptr;
  bool is_gate = false;
  std::vector<ComparedValue> values;
  std::optional<std::size_t> first_divergence;
  /// Why a gate cannot pass even if no value fails; empty if it can.
  std::string unmeasured;

  [[nodiscard]] Outcome outcome() const;
};

ValueComparison compare_values(const Pairing& pairing, const Tolerances& tolerances);

/// The nodes behind `value`, back to the values in `known`, in graph order. Weights' own nodes are left out.
std::vector<const Node*> nodes_since(const Graph& graph, ValueId value, const std::vector<bool>& known);

}  // namespace etinspect
