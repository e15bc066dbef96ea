#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "link/symbols.h"
#include "program/tensor_lifetimes.h"

namespace etinspect {

/// The bytes in use during each instruction. Tensors that share a range count once.
std::vector<std::uint64_t> live_bytes(const ProgramMethod& method, std::span<const PlannedTensor> tensors);

struct MemoryPlan {
  const ProgramMethod* method = nullptr;
  std::vector<PlannedTensor> tensors;
  std::vector<std::uint64_t> live_bytes;
  /// The sum of the buffers, which the application must provide.
  std::uint64_t planned_bytes = 0;
  std::uint64_t peak_bytes = 0;
  /// The first instruction at which the peak is reached.
  InstructionId peak_instruction = 0;
  /// The bytes of state, including the KV cache.
  std::uint64_t state_bytes = 0;
  std::uint64_t kv_cache_bytes = 0;
  /// The part of the peak that is sized for the upper bound of a dynamic shape.
  std::uint64_t dynamic_bytes = 0;
  /// The peak of the static tensors alone. No smaller bounds on the dynamic shapes can get the plan below it.
  std::uint64_t static_peak_bytes = 0;
};

MemoryPlan memory_plan_of(const ProgramMethod& method);

/// The largest workspace that one of the method's blobs states, as an NPU's does, and that is not in the
/// plan. Null if none states one.
std::optional<std::uint64_t> declared_workspace(const ProgramMethod& method);

/// The location of the node that computes `tensor` or, for state, of one that uses it.
const Location& location_of_tensor(Symbols& symbols, const ProgramMethod& method,
                                   const PlannedTensor& tensor);

}  // namespace etinspect
