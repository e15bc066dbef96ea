#pragma once

#include <cstdint>
#include <optional>

#include "model/plan.h"
#include "ops/sizes/symbol_values.h"

namespace etinspect {

/// The multiply-accumulates (MACs) and memory traffic of one call. MACs are counted for the same operators as
/// in PyTorch's flop counter: convolutions, matrix products and attention. Every other known operator has 0.
struct Cost {
  /// Null if unknown, as for a custom operator or an opaque delegate.
  std::optional<std::uint64_t> macs;
  /// The fewest bytes that the call must read and write.
  std::optional<std::uint64_t> bytes;
  /// Set if `macs` and `bytes` are only upper bounds, so that no rate can be computed from them. Either a
  /// size is dynamic, or the call is attention over a KV cache, which reads only the filled part.
  bool is_bound = false;

  /// What is unknown in either is unknown in the sum.
  Cost& operator+=(const Cost& other);
};

inline constexpr Cost kNoCost{0, 0};

/// The cost of any instruction of a .pte. For a delegate call, this visits every node of its blob.
Cost cost_of(const Plan& plan, const Instruction& instruction);

/// The cost of one node of an XNNPACK blob. A blob does not mark dynamic sizes, so pass the delegate call's
/// `has_dynamic_size` as `is_bound`.
Cost cost_of(const XnnGraph& graph, const XnnNode& node, bool is_bound);
/// The cost of the node at index `node` of an XNNPACK or Vulkan blob; unknown for any other backend.
Cost cost_of(const Delegate& delegate, std::size_t node, bool is_bound);
bool has_dynamic_size(const Plan& plan, const Instruction& instruction);

/// The cost of an ETRecord's node, for when there is no .pte. Dynamic sizes count at their upper bounds,
/// unless `symbols` gives their values.
Cost cost_of(const Graph& graph, const Node& node, const SymbolValues& symbols = {});

}  // namespace etinspect
