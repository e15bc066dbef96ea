#include "program/tensor_lifetimes.h"

#include <algorithm>

#include <unordered_map>

#include <map>
#include <utility>

#include "ops/operators.h"

namespace etinspect {
namespace {

/// How the instructions use one value.
struct TensorUse {
  std::optional<InstructionId> first;
  InstructionId last = 0;

  /// True if the first instruction that names it is known to read it.
  bool starts_with_read = false;
  /// The tensor that it is a view of.
  std::optional<SlotId> viewed;
  int copies_into_it = 0;
  bool starts_with_copy = false;
  /// True if an indexed write replaces a part of it, or attention reads it.
  bool acts_as_cache = false;
  bool is_input = false;
  bool is_output = false;
};

class LifetimeFinder {
 public:
  explicit LifetimeFinder(const ProgramMethod& method)
      : method_(method),
        plan_(method.plan),
        uses_(plan_.values.size()),
        end_(static_cast<InstructionId>(std::max<std::size_t>(plan_.instructions.size(), 1) - 1)) {}

  std::vector<PlannedTensor> find() {
    for (const SlotId id : plan_.tensors_in(method_.inputs)) uses_[id].is_input = true;
    for (const SlotId id : plan_.tensors_in(method_.inputs)) note_occupant(id);
    for (SlotId id = 0; id < uses_.size(); ++id) {
      if (plan_.tensor(id) != nullptr && plan_.tensor(id)->weight) note_occupant(id);
    }
    for (const auto& [id, instruction] : plan_.instructions) follow(id, instruction);
    for (const SlotId id : plan_.tensors_in(method_.outputs)) {
      note_read(id);
      uses_[id].is_output = true;
      uses_[id].last = end_;
    }
    extend_through_aliases();
    for (SlotId id = 0; id < uses_.size(); ++id) add_if_planned(id);
    extend_through_loops();
    find_kv_cache();
    tensors_.insert(tensors_.end(), scratch_.begin(), scratch_.end());
    return std::move(tensors_);
  }

 private:
  void follow(InstructionId id, const Instruction& instruction) {
    if (instruction.kind == InstructionKind::kKernel) follow_kernel(instruction);
    if (instruction.kind == InstructionKind::kMove) {
      aliases_.emplace_back(instruction.arguments[0], instruction.arguments[1]);
    }
    if (instruction.kind == InstructionKind::kJump && instruction.destination <= id)
      loops_.emplace_back(instruction.destination, id);
    if (instruction.is_delegate()) follow_delegate(id, instruction);
    for (const SlotId value : plan_.tensors_in(instruction.arguments)) {
      if (!uses_[value].first) note_occupant(value);
      if (!uses_[value].first) uses_[value].first = id;
      uses_[value].last = id;
    }
  }

  void follow_kernel(const Instruction& kernel) {
    const KernelTensors tensors = plan_.tensors_of_kernel(kernel);
    const std::string_view name = base_op(kernel.op);
    const Family family = family_of(kernel.op);
    for (const SlotId value : tensors.read) {
      note_read(value);
      uses_[uses_[value].viewed.value_or(value)].acts_as_cache |=
          family == Family::kScatter || family == Family::kAttention;
    }
    for (const SlotId value : tensors.written) {
      TensorUse& target = uses_[uses_[value].viewed.value_or(value)];
      if (name == "copy_") ++target.copies_into_it;
      target.starts_with_copy |= name == "copy_" && !target.first;
      if (name == "et_view" && !tensors.read.empty()) note_view(tensors.read.front(), value);
    }
  }

  /// Only a blob that can be read tells where the call's inputs end and its outputs start.
  void follow_delegate(InstructionId id, const Instruction& call) {
    if (call.delegate && call.delegate->xnnpack) {
      const auto [entry, is_new] = input_counts_.try_emplace(call.delegate.get());
      if (is_new)
        entry->second = static_cast<std::size_t>(
            std::ranges::count_if(call.delegate->xnnpack->values, &XnnValue::is_input));
      const std::vector<SlotId> tensors = plan_.tensors_in(call.arguments);
      for (std::size_t i = 0; i < std::min(entry->second, tensors.size()); ++i) note_read(tensors[i]);
    }

    for (const Scratch& scratch : call.scratch)
      scratch_.push_back({.place = scratch.place,
                          .bytes = scratch.bytes,
                          .first = id,
                          .last = id,
                          .owner = id,
                          .role = TensorRole::kScratch});
  }

  /// The exporter leaves out the instruction of a view whose shape is static. Such a view is recognised as a
  /// tensor that is read without having been written, at the offset of an earlier tensor of the same size.
  void note_read(SlotId value) {
    TensorUse& use = uses_[value];
    if (use.first || std::exchange(use.starts_with_read, true) || use.is_input) return;
    const TensorSlot& tensor = *plan_.tensor(value);
    if (!tensor.place || tensor.bytes == 0) return;
    const auto occupant = occupants_.find({tensor.place->buffer, tensor.place->offset});
    if (occupant == occupants_.end() || occupant->second == value) return;
    const TensorSlot& source = *plan_.tensor(occupant->second);
    if (source.bytes == tensor.bytes && source.type.dtype == tensor.type.dtype)
      note_view(occupant->second, value);
  }

  void note_occupant(SlotId value) {
    const TensorSlot& tensor = *plan_.tensor(value);
    if (tensor.place && tensor.bytes > 0) occupants_[{tensor.place->buffer, tensor.place->offset}] = value;
  }

  void note_view(SlotId source, SlotId view) {
    aliases_.emplace_back(source, view);
    uses_[view].viewed = uses_[source].viewed.value_or(source);
  }

  /// A view or a move gives memory another name, and the memory is in use for as long as that name is.
  void extend_through_aliases() {
    std::for_each(aliases_.rbegin(), aliases_.rend(), [&](const auto& alias) {
      TensorUse& source = uses_[alias.first];
      source.last = std::max(source.last, uses_[alias.second].last);
      source.is_output |= uses_[alias.second].is_output;
    });
  }

  [[nodiscard]] static TensorRole role_of(const TensorSlot& slot, const TensorUse& use) {
    if (use.is_input) return TensorRole::kInput;
    if (use.viewed) return TensorRole::kView;
    // What a `scan` carries is copied in before the loop, and again at each step.
    if (!slot.weight && use.starts_with_copy && use.copies_into_it > 1)
      return use.is_output ? TensorRole::kOutput : TensorRole::kActivation;
    // The file does not mark state that has no first value. Two signs show it. It is read before it is
    // written, and unlike a kernel's scratch argument it has another user. Or the exporter ends the method by
    // copying into it.
    const bool is_carried_over =
        use.starts_with_read && use.first && (use.first != use.last || use.acts_as_cache);
    if (slot.weight || is_carried_over || use.copies_into_it > 0) return TensorRole::kState;
    if (use.is_output) return TensorRole::kOutput;
    return use.starts_with_read ? TensorRole::kScratch : TensorRole::kActivation;
  }

  void add_if_planned(SlotId id) {
    const TensorSlot* slot = plan_.tensor(id);
    const TensorUse& use = uses_[id];
    if (slot == nullptr || !slot->place) return;
    PlannedTensor tensor{.value = id,
                         .place = *slot->place,
                         .bytes = slot->bytes,
                         .first = use.first.value_or(0),
                         .last = use.last,
                         .owner = use.first,
                         .last_user = use.last,
                         .role = role_of(*slot, use),
                         .is_dynamic = slot->is_dynamic};
    if (!use.first && tensor.role == TensorRole::kActivation) return;
    if (!use.first && use.viewed) tensor.first = tensor.last;
    if (use.is_input || tensor.is_state()) tensor.first = 0;
    if (tensor.is_state()) tensor.last = end_;
    tensors_.push_back(tensor);
  }

  /// Extends a tensor that is made before a loop and used inside it to the loop's end, since
  /// every iteration needs it.
  void extend_through_loops() {
    if (loops_.empty()) return;
    // Outer loops come first, so that those around an instruction form a stack.
    std::ranges::sort(loops_, [](const Loop& a, const Loop& b) {
      return std::pair(a.first, b.second) < std::pair(b.first, a.second);
    });
    std::vector<PlannedTensor*> by_last;
    for (PlannedTensor& tensor : tensors_) by_last.push_back(&tensor);
    std::ranges::sort(by_last, {}, &PlannedTensor::last);
    std::vector<Loop> open;
    auto next = loops_.begin();
    for (PlannedTensor* tensor : by_last) {
      for (; next != loops_.end() && next->first <= tensor->last; ++next) {
        while (!open.empty() && open.back().second < next->first) open.pop_back();
        open.push_back(*next);
      }
      while (!open.empty() && open.back().second < tensor->last) open.pop_back();
      const auto outermost = std::ranges::upper_bound(open, tensor->first, {}, &Loop::first);
      if (outermost != open.end()) tensor->last = std::max(tensor->last, outermost->second);
    }
  }

  /// Marks state that acts as a cache as the KV cache. It takes at least two such tensors (keys and values),
  /// each with at least three dimensions (batch, position and width).
  void find_kv_cache() {
    std::vector<PlannedTensor*> caches;
    for (PlannedTensor& tensor : tensors_) {
      const SlotId id = tensor.value.value_or(0);
      if (tensor.is_state() && uses_[id].acts_as_cache && plan_.tensor(id)->type.shape.size() >= 3)
        caches.push_back(&tensor);
    }
    if (caches.size() < 2) return;
    for (PlannedTensor* cache : caches) cache->role = TensorRole::kKvCache;
  }

  /// A loop's first instruction, and the jump back to it.
  using Loop = std::pair<InstructionId, InstructionId>;

  const ProgramMethod& method_;
  const Plan& plan_;
  std::vector<TensorUse> uses_;
  InstructionId end_;
  /// Source and other name, in the order of their instructions.
  std::vector<std::pair<SlotId, SlotId>> aliases_;
  std::vector<Loop> loops_;
  /// The tensor that last started at each buffer and offset.
  std::map<std::pair<std::uint32_t, std::uint64_t>, SlotId> occupants_;
  std::unordered_map<const Delegate*, std::size_t> input_counts_;
  std::vector<PlannedTensor> tensors_;
  std::vector<PlannedTensor> scratch_;
};

}  // namespace

std::string_view name_of(TensorRole role) {
  switch (role) {
    case TensorRole::kActivation: return "activation";
    case TensorRole::kInput: return "input";
    case TensorRole::kOutput: return "output";
    case TensorRole::kState: return "state";
    case TensorRole::kKvCache: return "KV cache";
    case TensorRole::kView: return "view";
    case TensorRole::kScratch: break;
  }
  return "scratch";
}

std::vector<PlannedTensor> planned_tensors(const ProgramMethod& method) {
  return LifetimeFinder(method).find();
}

}  // namespace etinspect
