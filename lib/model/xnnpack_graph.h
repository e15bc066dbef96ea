#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/graph.h"
#include "model/weight.h"

namespace etinspect {

struct XnnValue {
  /// As XNNPACK spells it: "fp32", "qcint8", ...; "unknown" for a newer one.
  std::string_view datatype = "unknown";
  /// Images are NHWC, a scalar is {1}, and a dynamic size is its upper bound.
  Sizes shape;
  std::uint64_t bytes = 0;
  std::optional<WeightId> weight;
  /// The scales of a weight that is quantized by channel or by group.
  std::optional<WeightId> scales;
  /// The scale and zero point of a value that is quantized per tensor.
  std::optional<Quantization> quantization;
  bool is_input = false;
  bool is_output = false;
  /// Of an input or output: its position among the delegate call's arguments.
  std::optional<std::uint32_t> argument;

  [[nodiscard]] bool is_constant() const { return weight.has_value(); }
};

struct XnnNode {
  /// Such as "Conv2d" or "StaticTranspose". Empty for a newer type, whose operands cannot be read.
  std::string_view type;
  /// Null for a node that the backend's own passes made.
  std::optional<DebugHandle> handle;
  /// Positions among the graph's values: data, then weight, then bias if there is one.
  std::vector<std::uint32_t> inputs;
  std::vector<std::uint32_t> outputs;
  /// Whether an activation was fused into it: a clamp with a finite bound.
  bool has_clamp = false;
  /// What its result's shape depends on beside its inputs, in the blob's order: a window's padding, size,
  /// stride and dilation; a concatenation's axis; a transpose's order; or a reshape's sizes, with 0 for a
  /// dynamic one.
  Sizes settings;
};

/// What an XNNPACK blob holds. Kernels run in the order of the nodes.
struct XnnGraph {
  std::vector<XnnNode> nodes;
  std::vector<XnnValue> values;
};

}  // namespace etinspect
