#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/delegate.h"
#include "model/event.h"
#include "model/graph.h"

namespace etinspect {

/// An index into `Plan::values`.
using SlotId = std::uint32_t;

/// Where memory planning put a tensor.
struct BufferPlace {
  /// Counts from 1, as in the file.
  std::uint32_t buffer = 1;
  std::uint64_t offset = 0;
};

/// A tensor among a method's values. With neither a `place` nor a `weight` it has no memory of its own: it is
/// a view, or the caller supplies it.
struct TensorSlot {
  TensorType type;
  /// If set, the sizes are upper bounds.
  bool is_dynamic = false;
  std::uint64_t bytes = 0;
  std::optional<BufferPlace> place;
  /// A constant's value. A tensor that has a `place` too is a mutable buffer, and this is its first value.
  std::optional<WeightId> weight;
  /// Only external weights and some mutable buffers have a name.
  std::string name;
  /// Its axes as they lie in memory, outermost first: {0, 2, 3, 1} is channels-last. Empty if that is their
  /// own order, as it is for nearly every tensor.
  std::vector<std::uint8_t> dim_order;
};

/// Planned memory that a delegate uses during one call.
struct Scratch {
  BufferPlace place;
  std::uint64_t bytes = 0;
};

/// One of a plan's values: nothing, a scalar, a tensor, or a list of other values.
using Slot =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, TensorSlot, std::vector<SlotId>>;

enum class InstructionKind { kKernel, kDelegate, kJump, kMove, kFree, kUnknown };

struct Instruction {
  InstructionKind kind = InstructionKind::kKernel;
  /// The backend of a delegate call.
  std::optional<std::string> backend;

  // These fields come from an ETRecord.
  /// The instruction's debug handles. A delegate call has those of its partition's nodes, in order, with
  /// repeats.
  std::vector<DebugHandle> handles;
  std::map<std::string, std::vector<DebugHandle>, std::less<>> handles_by_delegate_id;
  std::optional<std::size_t> output_count;

  // These fields come from a .pte.
  /// A kernel's operator, spelled with dots like a graph node's: "aten.addmm.out".
  std::string op;
  /// The same as the runtime's registry and a selective build spell it: "aten::addmm.out".
  std::string kernel;
  /// A kernel takes the arguments of its signature, then its result. A delegate call takes its inputs, then
  /// its outputs. A move takes its source and its target, and a jump its condition.
  std::vector<SlotId> arguments;
  /// Shared by all the calls of one blob.
  std::shared_ptr<const Delegate> delegate;
  std::vector<Scratch> scratch;
  /// The instruction that a jump goes to.
  InstructionId destination = 0;

  [[nodiscard]] bool is_delegate() const { return kind == InstructionKind::kDelegate; }
};

struct KernelTensors {
  /// The tensors that the kernel reads, in the order of its signature, without the `out` arguments.
  std::vector<SlotId> read;
  std::vector<SlotId> written;
};

/// A method's execution plan: its instructions and their values. A .pte gives all of it. An ETRecord's maps
/// give only the kernels and delegate calls that have a debug handle, and nothing inside control flow.
struct Plan {
  std::map<InstructionId, Instruction> instructions;
  std::vector<Slot> values;

  /// Null if the plan does not list it.
  [[nodiscard]] const Instruction* find(InstructionId id) const {
    const auto found = instructions.find(id);
    return found == instructions.end() ? nullptr : &found->second;
  }

  /// Null unless the value is a tensor.
  [[nodiscard]] const TensorSlot* tensor(SlotId id) const { return std::get_if<TensorSlot>(&values[id]); }

  /// The tensors among `ids` and in the lists among them, in order and with repeats.
  [[nodiscard]] std::vector<SlotId> tensors_in(std::span<const SlotId> ids) const;
  [[nodiscard]] KernelTensors tensors_of_kernel(const Instruction& kernel) const;
};

}  // namespace etinspect
