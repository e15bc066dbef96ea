#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/event.h"
#include "model/graph.h"

namespace etinspect {

/// A position among a plan's values.
using SlotId = std::uint32_t;

struct TensorSlot {
  TensorType type;
  /// The sizes are then upper bounds.
  bool is_dynamic = false;
};

/// One of a plan's values: nothing, a scalar, a tensor, or a list of other values.
using Slot =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, TensorSlot, std::vector<SlotId>>;

enum class InstructionKind { kKernel, kDelegate, kJump, kMove, kFree };

struct Instruction {
  InstructionKind kind = InstructionKind::kKernel;
  /// Of a delegate call.
  std::optional<std::string> backend;

  // Only an ETRecord knows these.
  /// For a delegate call, those of its partition in order, with repeats.
  std::vector<DebugHandle> handles;
  std::map<std::string, std::vector<DebugHandle>, std::less<>> handles_by_delegate_id;
  std::optional<std::size_t> output_count;

  // Only a program knows these.
  /// Of a kernel, spelled as a node's: "aten.addmm.out".
  std::string op;
  /// A kernel's follow its signature and end with its result; a delegate's are its inputs, then its outputs.
  std::vector<SlotId> arguments;

  [[nodiscard]] bool is_delegate() const { return kind == InstructionKind::kDelegate; }
};

/// What a method runs. A program gives all of it. An ETRecord's maps give the kernels and delegate calls that
/// have a handle, and nothing inside control flow.
struct Plan {
  std::map<InstructionId, Instruction> instructions;
  std::vector<Slot> values;

  /// Null if the plan does not list it.
  [[nodiscard]] const Instruction* find(InstructionId id) const {
    const auto found = instructions.find(id);
    return found == instructions.end() ? nullptr : &found->second;
  }
};

}  // namespace etinspect
