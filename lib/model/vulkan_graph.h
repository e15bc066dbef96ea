#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"
#include "model/weight.h"

namespace etinspect {

/// One operator after Vulkan's passes, as its blob or a shader's id describes it.
struct VulkanOperator {
  /// Such as "aten.add.Tensor" or "et_vk.conv_with_clamp.default".
  std::string name;
  /// Its tensors, in the order of its signature. A dynamic size is its upper bound.
  std::vector<TensorType> inputs;
  /// The type of its result, or of the first if it has several.
  std::optional<TensorType> result;
  /// Set for a transposed convolution.
  bool is_transposed = false;
  /// Empty if the operator was read from a shader's id, since only a blob lists weights.
  std::vector<WeightId> weights;
};

/// A Vulkan delegate's operators, in the order in which they run.
using VulkanGraph = std::vector<VulkanOperator>;

}  // namespace etinspect
