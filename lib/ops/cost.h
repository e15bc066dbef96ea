#pragma once

#include <cstdint>
#include <optional>

#include "model/plan.h"
#include "ops/sizes/symbol_values.h"

namespace etinspect {

/// The work of one call. Two operands of a multiply-accumulate come from tensors, as PyTorch's flop counter
/// has it: convolutions, matrix products and attention have MACs, and every other known operator has 0.
struct Cost {
  /// Null if unknown, as for a custom operator or an opaque delegate.
  std::optional<std::uint64_t> macs;
  /// The least that it reads and writes.
  std::optional<std::uint64_t> bytes;
  /// The figures are then ceilings, from which no rate follows: a size is dynamic, or attention goes over as
  /// much of its cache as is filled.
  bool is_bound = false;

  /// What is unknown in either is unknown in the sum.
  Cost& operator+=(const Cost& other);
};

inline constexpr Cost kNoCost{0, 0};

/// Of any instruction of a program's plan. That of a delegate call takes time in proportion to its blob's
/// nodes.
Cost cost_of(const Plan& plan, const Instruction& instruction);

/// Of one node of a blob. A blob does not mark dynamic sizes, so `is_bound` is `has_dynamic_size` of its
/// call.
Cost cost_of(const XnnGraph& graph, const XnnNode& node, bool is_bound);
/// The same for the node at a position in any blob that could be read.
Cost cost_of(const Delegate& delegate, std::size_t node, bool is_bound);
bool has_dynamic_size(const Plan& plan, const Instruction& instruction);

/// Of a record's node, for when there is no program. Dynamic sizes count at their bounds, unless `symbols`
/// gives them.
Cost cost_of(const Graph& graph, const Node& node, const SymbolValues& symbols = {});

}  // namespace etinspect
