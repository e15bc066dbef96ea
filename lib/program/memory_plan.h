#pragma once

#include <cstdint>
#include <span>
#include <vector>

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
  /// The first at which the peak is reached.
  InstructionId peak_instruction = 0;
  /// The KV cache included.
  std::uint64_t state_bytes = 0;
  std::uint64_t kv_cache_bytes = 0;
  /// The part of the peak that is sized for the upper bound of a dynamic shape.
  std::uint64_t dynamic_bytes = 0;
  /// The peak of the other tensors alone, under which no lower bound can bring the plan.
  std::uint64_t static_peak_bytes = 0;
};

MemoryPlan memory_plan_of(const ProgramMethod& method);

}  // namespace etinspect
