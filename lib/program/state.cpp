#include "program/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/text.h"
#include "load/etrecord/written_buffers.h"
#include "model/type_text.h"
#include "ops/operators.h"
#include "program/tensor_lifetimes.h"

namespace etinspect {
namespace {

/// `share_mutable_buffers` leaves all else in planned buffer 1, and gives each method this one for the state.
constexpr std::uint32_t kSharedStateBuffer = 2;

/// The values whose elements are read. The target of a copy is an argument too, but only gives its shape.
std::vector<bool> values_with_readers(const ProgramMethod& method) {
  const Plan& plan = method.plan;
  std::vector<bool> is_read(plan.values.size());
  for (const SlotId value : plan.tensors_in(method.outputs)) is_read[value] = true;
  for (const auto& [id, instruction] : plan.instructions) {
    const bool is_kernel = instruction.kind == InstructionKind::kKernel;
    const std::vector<SlotId> read =
        is_kernel ? plan.tensors_of_kernel(instruction).read : plan.tensors_in(instruction.arguments);
    const bool is_copy =
        is_kernel && (base_op(instruction.op) == "copy" || base_op(instruction.op) == "copy_");
    for (std::size_t i = is_copy ? 1 : 0; i < read.size(); ++i) is_read[read[i]] = true;
  }
  return is_read;
}

using StateType = std::pair<DType, Sizes>;

StateType state_type(const TensorType& type) { return {type.dtype, type.fixed_sizes()}; }

/// The exporter emits buffers in the order of the graph's inputs, so those of one type pair up in order.
/// Where the counts differ, as when a delegate keeps one of them, that type stays unnamed.
std::map<SlotId, WrittenBuffer> name_state(const ProgramMethod& method, std::span<const PlannedTensor> state,
                                           const EtRecord& record) {
  std::map<StateType, std::pair<std::vector<SlotId>, std::vector<WrittenBuffer>>> by_type;
  for (const PlannedTensor& tensor : state) {
    if (tensor.value)
      by_type[state_type(method.plan.tensor(*tensor.value)->type)].first.push_back(*tensor.value);
  }
  for (const WrittenBuffer& buffer : read_written_buffers(record, method.name))
    by_type[state_type(buffer.type)].second.push_back(buffer);
  std::map<SlotId, WrittenBuffer> names;
  for (const auto& [type, sides] : by_type) {
    const auto& [slots, buffers] = sides;
    if (slots.size() != buffers.size()) continue;
    for (std::size_t i = 0; i < slots.size(); ++i) names[slots[i]] = buffers[i];
  }
  return names;
}

void add_uninitialized(const ProgramMethod& method, const EtRecord* record,
                       std::vector<UninitializedBuffer>& found) {
  const std::vector<PlannedTensor> tensors = planned_tensors(method);
  const auto lacks_first_value = [&](const PlannedTensor& tensor) {
    return tensor.role == TensorRole::kState && tensor.value && tensor.bytes > 0 &&
           !method.plan.tensor(*tensor.value)->weight;
  };
  if (std::ranges::none_of(tensors, lacks_first_value)) return;
  const std::vector<bool> is_read = values_with_readers(method);
  // A view of a buffer is another value at the same place.
  std::set<std::pair<std::uint32_t, std::uint64_t>> read_places;
  for (const PlannedTensor& tensor : tensors) {
    if (tensor.value && is_read[*tensor.value]) read_places.emplace(tensor.place.buffer, tensor.place.offset);
  }
  const std::vector<PlannedTensor> lost = filtered(tensors, [&](const PlannedTensor& tensor) {
    return lacks_first_value(tensor) && read_places.contains({tensor.place.buffer, tensor.place.offset});
  });
  std::map<SlotId, WrittenBuffer> names;
  if (record != nullptr && !lost.empty())
    names = name_state(method, filtered(tensors, &PlannedTensor::is_state), *record);
  for (const PlannedTensor& tensor : lost) {
    const SlotId id = tensor.value.value_or(0);
    UninitializedBuffer buffer{&method, method.plan.tensor(id), method.plan.tensor(id)->name};
    if (const auto named = names.find(id); named != names.end()) {
      std::string_view placeholder = named->second.placeholder;
      consume(placeholder, "b_");
      buffer.name = named->second.name;
      buffer.pattern = placeholder;
    }
    found.push_back(std::move(buffer));
  }
}

/// A method that only reads the state does not show it as such, but it computes nothing into that buffer.
bool keeps_only_state_in_shared_buffer(std::span<const PlannedTensor> tensors) {
  std::set<std::uint64_t> state_offsets;
  for (const PlannedTensor& tensor : tensors) {
    if (!tensor.is_state()) continue;
    if (tensor.place.buffer != kSharedStateBuffer) return false;
    state_offsets.insert(tensor.place.offset);
  }
  return std::ranges::none_of(tensors, [&](const PlannedTensor& tensor) {
    const bool is_transient = tensor.role == TensorRole::kActivation || tensor.role == TensorRole::kInput;
    return is_transient && tensor.place.buffer == kSharedStateBuffer &&
           !state_offsets.contains(tensor.place.offset);
  });
}

}  // namespace

std::vector<UninitializedBuffer> uninitialized_buffers(const Program& program, const EtRecord* record) {
  std::vector<UninitializedBuffer> found;
  for (const ProgramMethod& method : program.methods) {
    if (!method.plan.instructions.empty()) add_uninitialized(method, record, found);
  }
  return found;
}

void note_uninitialized_state(const Program& program, const EtRecord* record, Diagnostics& diagnostics) {
  const std::vector<UninitializedBuffer> buffers = uninitialized_buffers(program, record);
  if (buffers.empty()) return;
  constexpr std::size_t kListed = 3;
  std::vector<std::string> names;
  std::vector<std::string> patterns;
  std::set<std::string_view> seen;
  for (const UninitializedBuffer& buffer : buffers) {
    // Several methods can have the same buffer.
    if (!buffer.name.empty() && !seen.insert(buffer.name).second) continue;
    names.push_back(!buffer.name.empty()
                        ? buffer.name
                        : fmt::format("{} in {}", tensor_text(*buffer.tensor), buffer.method->name));
    if (!buffer.pattern.empty()) patterns.push_back('"' + buffer.pattern + '"');
  }
  if (patterns.size() > kListed) patterns.resize(kListed);
  if (patterns.size() < names.size()) patterns.emplace_back("...");
  const bool is_one = names.size() == 1;
  diagnostics.add(coded("uninitialized-state"),
                  fmt::format("the program stores no first value for the mutable {} {}, so {} as whatever "
                              "the memory held. If the model needs that value, add "
                              "InitializedMutableBufferPass([{}]) to the passes of ExecutorchBackendConfig",
                              is_one ? "buffer" : "buffers", first_few(names, kListed),
                              is_one ? "it starts" : "they start", join(patterns, ", ")));
}

std::vector<const ProgramMethod*> methods_sharing_state(const Program& program) {
  std::vector<const ProgramMethod*> sharing;
  bool has_state = false;
  for (const ProgramMethod& method : program.methods) {
    if (method.buffers.size() != kSharedStateBuffer) continue;
    const std::vector<PlannedTensor> tensors = planned_tensors(method);
    if (std::ranges::none_of(tensors, [](auto& each) { return each.place.buffer == kSharedStateBuffer; }))
      continue;
    const bool has_other_size = !sharing.empty() && sharing.front()->buffers.back() != method.buffers.back();
    if (has_other_size || !keeps_only_state_in_shared_buffer(tensors)) return {};
    has_state |= std::ranges::any_of(tensors, &PlannedTensor::is_state);
    sharing.push_back(&method);
  }
  if (!has_state || sharing.size() < 2) return {};
  return sharing;
}

void note_shared_state(const Program& program, Diagnostics& diagnostics) {
  const std::vector<const ProgramMethod*> methods = methods_sharing_state(program);
  if (methods.empty()) return;
  constexpr std::size_t kListed = 20;
  diagnostics.add(coded("shared-state"),
                  fmt::format("the methods {} were planned to share their state, in planned buffer 2. It is "
                              "one state only if the "
                              "application gives them the same memory for that buffer, as Module does with "
                              "share_memory_arenas. The "
                              "heap here counts a copy for each method",
                              first_few(mapped(methods, &ProgramMethod::name), kListed)));
}

}  // namespace etinspect
