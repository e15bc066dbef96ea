// The `pte::` types are generated from schemas/program.fbs, which lists ExecuTorch's names for them. A `Slot`
// is one EValue of the method, and a `Place` is a tensor's AllocationDetails: its planned buffer and offset.
#include "load/pte/method_reader.h"

#include <algorithm>
#include <memory>

#include "base/lists.h"

namespace etinspect {
namespace {

namespace pte = wire::pte;

/// "aten.addmm.out" for "aten::addmm.out".
std::string spelled_as_node(std::string kernel) {
  if (const std::size_t colons = kernel.find("::"); colons != std::string::npos)
    kernel.replace(colons, 2, ".");
  return kernel;
}

class MethodReader {
 public:
  MethodReader(const pte::Method& saved, ProgramData& data, CopyAllowance& allowance)
      : saved_(saved), data_(data), allowance_(allowance), value_count_(items_of(saved.values()).size()) {}

  ProgramMethod read() {
    method_.name = allowance_.text(saved_.name());
    within(fmt::format("method '{}'", method_.name), [&] {
      read_buffers();
      method_.plan.values.reserve(value_count_);
      for (const pte::Value* value : items_of(saved_.values()))
        method_.plan.values.push_back(read_value(*value));
      method_.inputs = slots(saved_.inputs());
      method_.outputs = slots(saved_.outputs());
      for (const pte::Delegate* delegate : items_of(saved_.delegates()))
        method_.delegates.push_back({data_.delegate_of(*delegate)});
      read_chain();
    });
    return std::move(method_);
  }

 private:
  void read_buffers() {
    const auto& sizes = allowance_.list(saved_.buffer_sizes());
    std::uint64_t room = limits::kPlannedBytes;
    // ExecuTorch reserves buffer 0, so the file's buffer n becomes `method_.buffers[n - 1]`.
    for (std::uint32_t i = 1; i < sizes.size(); ++i) {
      if (sizes[i] < 0 || std::cmp_greater(sizes[i], room))
        fail("its buffers are negative or over 16 TiB, the limit");
      room -= method_.buffers.emplace_back(sizes[i]);
    }
  }

  Slot read_value(const pte::Value& value) {
    const auto content = [](const auto* table) -> const auto& {
      return required(table, "a value's content");
    };
    switch (value.content_type()) {
      case pte::Content::Integer: return content(value.content_as_Integer()).value();
      case pte::Content::Flag: return content(value.content_as_Flag()).value() != 0;
      case pte::Content::Real: return content(value.content_as_Real()).value();
      case pte::Content::Text: return std::string(allowance_.text(content(value.content_as_Text()).value()));
      case pte::Content::Tensor: return read_tensor(content(value.content_as_Tensor()));
      case pte::Content::IntegerList: return members(content(value.content_as_IntegerList()).items());
      case pte::Content::TensorList: return members(content(value.content_as_TensorList()).items());
      case pte::Content::OptionalTensorList:
        return members(content(value.content_as_OptionalTensorList()).items());
      default: return {};
    }
  }

  TensorSlot read_tensor(const pte::Tensor& saved) {
    const auto& sizes = allowance_.list(saved.sizes());
    const Sizes shape(sizes.begin(), sizes.end());
    const DType dtype = saved.dtype() < 0 ? DType::kUnknown : dtype_from_dump(saved.dtype());
    // `tensor_bytes` can throw, so it is called outside the initializer below. If it threw inside, GCC 12
    // would destroy the member `type` twice.
    const std::uint64_t bytes = tensor_bytes(shape, 8 * info(dtype).bytes);
    TensorSlot slot{
        .type = {dtype, {shape.begin(), shape.end()}}, .is_dynamic = saved.dynamism() != 0, .bytes = bytes};
    if (const auto& order = allowance_.list(saved.dim_order()); !std::is_sorted(order.begin(), order.end()))
      slot.dim_order.assign(order.begin(), order.end());
    if (saved.extra() != nullptr) slot.name = allowance_.text(saved.extra()->name());
    if (saved.place() != nullptr) slot.place = read_place(*saved.place(), slot.bytes);
    slot.weight = data_.weight_of(saved, slot, shape);
    return slot;
  }

  [[nodiscard]] BufferPlace read_place(const pte::Place& saved, std::uint64_t bytes) const {
    const BufferPlace place{saved.buffer(), std::uint64_t{saved.offset_high()} << 32U | saved.offset_low()};
    // Buffer 0 is reserved, and no tensor may be planned in it.
    if (place.buffer == 0) fail("damaged: a tensor is in buffer 0, which is reserved");
    if (place.buffer > method_.buffers.size())
      fail("damaged: a tensor is in buffer {}, and it has only {}", place.buffer, method_.buffers.size());
    const std::uint64_t size = method_.buffers[place.buffer - 1];
    if (place.offset > size || bytes > size - place.offset)
      fail("damaged: a tensor reaches past the {} bytes of its buffer", size);
    return place;
  }

  /// The checked indices of a list's members. An optional tensor that is absent has the index -1, and is left
  /// out.
  template <typename Index>
  std::vector<SlotId> members(const flatbuffers::Vector<Index>* list) {
    constexpr Index kMissing = -1;
    std::vector<SlotId> ids;
    for (const Index index : allowance_.list(list)) {
      if (index != kMissing) ids.push_back(checked_index(index, value_count_, "value"));
    }
    return ids;
  }

  SlotId slot(std::int32_t index) {
    const SlotId id = checked_index(index, value_count_, "value");
    // Each reference to a list or a string spends its size again, although nothing is copied here. Later
    // stages walk the list or print the string once per reference, and the allowance must bound that time
    // too.
    const Slot& value = method_.plan.values[id];
    if (const auto* list = std::get_if<std::vector<SlotId>>(&value))
      allowance_.spend(list->size() * sizeof(SlotId));
    if (const auto* text = std::get_if<std::string>(&value)) allowance_.spend(text->size());
    return id;
  }

  std::vector<SlotId> slots(const flatbuffers::Vector<std::int32_t>* list) {
    return mapped(allowance_.list(list), [&](std::int32_t index) { return slot(index); });
  }

  void read_chain() {
    const auto& chains = items_of(saved_.chains());
    if (chains.size() > 1) fail("has {} chains of instructions; ExecuTorch writes one", chains.size());
    if (chains.size() == 0) return;
    const auto& saved = items_of(chains[0]->instructions());
    auto& instructions = method_.plan.instructions;
    for (std::uint32_t id = 0; id < saved.size(); ++id)
      instructions.emplace_hint(instructions.end(), id, read_instruction(*saved[id], saved.size()));
  }

  Instruction read_instruction(const pte::Instruction& saved, std::size_t count) {
    if (saved.action_type() > pte::Action::MAX) return {.kind = InstructionKind::kUnknown};
    if (const pte::KernelCall* call = saved.action_as_KernelCall()) return read_kernel_call(*call);
    if (const pte::DelegateCall* call = saved.action_as_DelegateCall()) return read_delegate_call(*call);
    if (const pte::Move* move = saved.action_as_Move())
      return {.kind = InstructionKind::kMove, .arguments = {slot(move->source()), slot(move->target())}};
    if (const pte::JumpIfFalse* jump = saved.action_as_JumpIfFalse()) {
      // A jump may target the position just past the last instruction, which ends the method.
      const std::uint32_t destination = checked_index(jump->destination(), count + 1, "instruction");
      return {.kind = InstructionKind::kJump,
              .arguments = {slot(jump->condition())},
              .destination = static_cast<InstructionId>(destination)};
    }
    return {.kind = InstructionKind::kFree,
            .arguments = {slot(required(saved.action_as_Free(), "an instruction's action").value())}};
  }

  Instruction read_kernel_call(const pte::KernelCall& call) {
    const pte::Kernel& saved = *item_at(saved_.kernels(), call.kernel(), "operator");
    std::string kernel(allowance_.text(saved.name()));
    if (const std::string_view overload = allowance_.text(saved.overload()); !overload.empty())
      kernel.append(".").append(overload);
    return {.op = spelled_as_node(kernel), .kernel = kernel, .arguments = slots(call.arguments())};
  }

  Instruction read_delegate_call(const pte::DelegateCall& call) {
    ListedDelegate& listed =
        method_.delegates[checked_index(call.delegate(), method_.delegates.size(), "delegate")];
    // Instructions are added in order, so the number added so far is this one's id.
    if (!listed.first_call) listed.first_call = static_cast<InstructionId>(method_.plan.instructions.size());
    const auto& delegate = listed.delegate;
    allowance_.spend(delegate->backend.size());
    Instruction instruction{.kind = InstructionKind::kDelegate,
                            .backend = delegate->backend,
                            .arguments = slots(call.arguments()),
                            .delegate = delegate};
    for (const pte::Scratch* scratch : items_of(call.scratch())) {
      if (scratch->place() != nullptr)
        instruction.scratch.push_back({read_place(*scratch->place(), scratch->bytes()), scratch->bytes()});
    }
    return instruction;
  }

  const pte::Method& saved_;
  ProgramData& data_;
  CopyAllowance& allowance_;
  std::size_t value_count_;
  ProgramMethod method_;
};

}  // namespace

ProgramMethod read_method(const wire::pte::Method& saved, ProgramData& data, CopyAllowance& allowance) {
  return MethodReader(saved, data, allowance).read();
}

}  // namespace etinspect
