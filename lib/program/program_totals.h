#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "model/program.h"
#include "ops/cost.h"

namespace etinspect {

/// What is known of a method without running it. Each instruction counts once, at its largest shape.
struct MethodTotals {
  const ProgramMethod* method = nullptr;
  std::uint64_t planned_bytes = 0;
  /// The number of delegate calls.
  std::size_t partitions = 0;
  /// The number of operator calls outside any delegate.
  std::size_t kernel_calls = 0;
  Cost cost = kNoCost;
  /// The sum over the instructions whose MACs are known. That is all of them if `cost` has MACs.
  std::uint64_t known_macs = 0;
  /// True if some MACs are in a loop, so that a run may do more than `cost` says.
  bool repeats_macs = false;
};

struct ProgramTotals {
  /// The size of the .pte, without a bundle's test cases.
  std::uint64_t file_bytes = 0;
  /// The methods that have instructions, in the file's order.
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
  /// The dtypes of a kernel's tensor arguments, which a selective build must keep.
  std::set<DType> dtypes;
};

/// By method, and within each by key.
std::vector<OperatorTotals> operator_totals_of(const Program& program);

/// True if the method's planned state has a KV cache. Also true if the program's `use_kv_cache` says so and
/// the method takes tokens, in which case the cache is inside a delegate.
bool has_kv_cache(const Program& program, const ProgramMethod& method);

/// The most tokens that one call of a method with a KV cache takes. Null unless the first input of every such
/// method is an integer tensor of shape [1, N].
std::optional<std::size_t> most_tokens_in_a_call(const Program& program);

}  // namespace etinspect
