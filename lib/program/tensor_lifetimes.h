#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/program.h"

namespace etinspect {

/// A view is another name for the bytes of a tensor that is listed too.
enum class TensorRole { kActivation, kInput, kOutput, kState, kKvCache, kView, kScratch };
std::string_view name_of(TensorRole role);

/// A range of a planned buffer, and the instructions during which it is in use.
struct PlannedTensor {
  /// Null for a delegate's scratch memory.
  std::optional<SlotId> value;
  BufferPlace place;
  std::uint64_t bytes = 0;
  /// The first and last instructions during which it is live, both inclusive.
  InstructionId first = 0;
  InstructionId last = 0;
  /// The instruction that writes it; for an input or for state, the first that reads it.
  std::optional<InstructionId> owner;
  InstructionId last_user = 0;
  TensorRole role = TensorRole::kActivation;
  bool is_dynamic = false;

  [[nodiscard]] bool is_state() const { return role == TensorRole::kState || role == TensorRole::kKvCache; }
  [[nodiscard]] bool is_live_at(InstructionId id) const { return first <= id && id <= last; }
};

/// The planned tensors of a method, in the order of their values. The file stores no lifetimes, so they are
/// worked out from the instructions.
std::vector<PlannedTensor> planned_tensors(const ProgramMethod& method);

}  // namespace etinspect
