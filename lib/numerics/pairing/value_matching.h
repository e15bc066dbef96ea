#pragma once

#include <optional>
#include <vector>

#include "model/graph.h"

namespace etinspect {

/// For each value of one build's graph, the value of another build's that should equal it, if that is known.
/// Quantized and dequantized forms have no entry of their own: look up `before_quantization` of them.
using ValueMatch = std::vector<std::optional<ValueId>>;

ValueMatch match_values(const Graph& ours, const Graph& theirs);

/// True if both were exported alike, so that each value has the same id in both.
bool is_same_graph(const Graph& a, const Graph& b);

}  // namespace etinspect
