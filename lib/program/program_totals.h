#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/program.h"
#include "ops/cost.h"

namespace etinspect {

/// What is known of a method without running it. Each instruction counts once, at its largest shape.
struct MethodTotals {
  const ProgramMethod* method = nullptr;
  std::uint64_t planned_bytes = 0;
  /// Delegate calls.
  std::size_t partitions = 0;
  /// Those that no delegate took.
  std::size_t kernel_calls = 0;
  Cost cost = kNoCost;
  /// Of the instructions whose MACs are known: all of them, if `cost` has MACs.
  std::uint64_t known_macs = 0;
  /// Some are in a loop, so a run may do more.
  bool repeats_macs = false;
};

struct ProgramTotals {
  /// Of the .pte, without a bundle's test cases.
  std::uint64_t file_bytes = 0;
  /// Those that have instructions, in the file's order.
  std::vector<MethodTotals> methods;
};

ProgramTotals totals_of(const Program& program);

/// The calls of one kernel, or of one backend's partitions, in a method.
struct OperatorTotals {
  const ProgramMethod* method = nullptr;
  /// "aten::addmm.out" or "XnnpackBackend".
  std::string key;
  bool is_backend = false;
  std::size_t calls = 0;
  Cost cost = kNoCost;
  std::uint64_t known_macs = 0;
  bool repeats_macs = false;
};

/// By method, and within each by key.
std::vector<OperatorTotals> operator_totals_of(const Program& program);

/// Whether the method's own state holds one, or the program tells its runner `use_kv_cache` and the method
/// takes tokens: the cache is then inside a delegate.
bool has_kv_cache(const Program& program, const ProgramMethod& method);

/// The most tokens that one call of a method with a KV cache takes; null unless each starts with its tokens.
std::optional<std::size_t> most_tokens_in_a_call(const Program& program);

}  // namespace etinspect
