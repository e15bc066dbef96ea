#include "ops/sizes/sized_plan.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "base/lists.h"
#include "ops/cost.h"
#include "ops/sizes/xnnpack_sizes.h"

namespace etinspect {
namespace {

/// Marks an integer as unknown. A .pte stores a placeholder for an integer that is only known at run time,
/// and the size rules must not read it. NaN replaces it, since the rules take NaN for neither an integer nor
/// None.
void forget_integer(Slot& slot) {
  if (std::holds_alternative<std::int64_t>(slot)) slot = std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

SizedPlan::SizedPlan(const ProgramMethod& method, const InputShapes& shapes) : plan_(method.plan) {
  set_inputs(method, shapes);
  // In a loop, a counter has another value each time round.
  const bool has_loop = std::ranges::any_of(plan_.instructions, [](const auto& entry) {
    return entry.second.kind == InstructionKind::kJump && entry.second.destination <= entry.first;
  });
  for (const auto& [id, instruction] : plan_.instructions) {
    if (instruction.arguments.empty()) continue;
    if (instruction.kind == InstructionKind::kMove ||
        (has_loop && instruction.kind == InstructionKind::kKernel))
      forget_integer(plan_.values[instruction.arguments.back()]);
  }
  for (auto& [id, instruction] : plan_.instructions) {
    if (instruction.kind == InstructionKind::kKernel && !instruction.arguments.empty())
      run_kernel(instruction);
    const bool is_sized = !instruction.is_delegate() || !has_dynamic_size(method.plan, instruction) ||
                          run_delegate(instruction, method.plan);
    if (is_sized && !has_dynamic_size(plan_, instruction)) sized_.insert(id);
  }
}

void SizedPlan::set_inputs(const ProgramMethod& method, const InputShapes& shapes) {
  for (const SlotId id : method.inputs) forget_integer(plan_.values[id]);
  // A runner may list its scalar and None inputs, or leave them out, so only tensors with axes are paired.
  const std::vector<SlotId> inputs = filtered(method.inputs, [&](SlotId id) {
    return plan_.tensor(id) != nullptr && !plan_.tensor(id)->type.shape.empty();
  });
  const InputShapes given = filtered(shapes, [](const auto& shape) { return shape && !shape->empty(); });
  const auto fits = [&](SlotId id, const KnownSizes& sizes) {
    const TensorSlot& input = *plan_.tensor(id);
    return input.is_dynamic ? is_within_bounds(*sizes, input.type.fixed_sizes())
                            : *sizes == input.type.fixed_sizes();
  };
  if (!std::ranges::equal(inputs, given, fits)) return;
  for (std::size_t i = 0; i < inputs.size(); ++i) set_sizes(inputs[i], *given[i]);
}

void SizedPlan::set_sizes(SlotId id, const Sizes& sizes) {
  auto& tensor = std::get<TensorSlot>(plan_.values[id]);
  if (!tensor.is_dynamic || !is_within_bounds(sizes, tensor.type.fixed_sizes())) return;
  tensor.type.shape.assign(sizes.begin(), sizes.end());
  tensor.is_dynamic = false;
}

void SizedPlan::run_kernel(const Instruction& kernel) {
  if (Slot& result = plan_.values[kernel.arguments.back()]; std::holds_alternative<std::int64_t>(result)) {
    const std::optional<std::int64_t> value = kernel_result_integer(plan_, kernel);
    note_distance(plan_, kernel, distances_);
    forget_integer(result);
    if (value) result = *value;
    return;
  }
  const std::vector<SlotId> written = plan_.tensors_of_kernel(kernel).written;
  const std::vector<KnownSizes> results = kernel_result_sizes(plan_, kernel, distances_);
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (results[i]) set_sizes(written[i], *results[i]);
  }
}

bool SizedPlan::run_delegate(Instruction& call, const Plan& original) {
  if (!call.delegate || !call.delegate->xnnpack) return false;
  std::vector<SizedArgument> arguments;
  for (const SlotId id : call.arguments) {
    SizedArgument& argument = arguments.emplace_back();
    if (plan_.tensor(id) == nullptr) continue;
    argument.bounds = original.tensor(id)->type.fixed_sizes();
    if (!plan_.tensor(id)->is_dynamic) argument.sizes = plan_.tensor(id)->type.fixed_sizes();
  }
  std::optional<XnnGraph> graph = resized_graph(*call.delegate->xnnpack, arguments);
  if (!graph) return false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].sizes && plan_.tensor(call.arguments[i]) != nullptr)
      set_sizes(call.arguments[i], *arguments[i].sizes);
  }
  auto resized = std::make_shared<Delegate>();
  resized->backend = call.delegate->backend;
  resized->xnnpack = std::move(graph);
  call.delegate = std::move(resized);
  return true;
}

}  // namespace etinspect
