#include "program/program_totals.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "ops/operators.h"
#include "program/tensor_lifetimes.h"

namespace etinspect {
namespace {

bool holds_kv_cache(const ProgramMethod& method) {
  return std::ranges::count(planned_tensors(method), TensorRole::kKvCache, &PlannedTensor::role) > 0;
}

bool declares_kv_cache(const Program& program) {
  const ProgramMethod* getter = program.find("use_kv_cache");
  if (getter == nullptr || getter->outputs.size() != 1) return false;
  const Slot& answer = getter->plan.values[getter->outputs.front()];
  if (const bool* flag = std::get_if<bool>(&answer)) return *flag;
  const auto* number = std::get_if<std::int64_t>(&answer);
  return number != nullptr && *number != 0;
}

bool holds_integers(const TensorSlot& tensor) {
  return tensor.type.dtype == DType::kInt64 || tensor.type.dtype == DType::kInt32;
}

/// Whether the method has an integer input, such as tokens or positions. That tells a language model from an
/// encoder in the same program, which takes only sound or pixels.
bool takes_integers(const ProgramMethod& method) {
  return std::ranges::any_of(method.plan.tensors_in(method.inputs),
                             [&](SlotId id) { return holds_integers(*method.plan.tensor(id)); });
}

/// The instructions that a later one can jump back over.
std::set<InstructionId> in_loops(const Plan& plan) {
  std::set<InstructionId> inside;
  InstructionId start = std::numeric_limits<InstructionId>::max();
  std::for_each(plan.instructions.rbegin(), plan.instructions.rend(), [&](const auto& entry) {
    const auto& [id, instruction] = entry;
    if (instruction.kind == InstructionKind::kJump) start = std::min(start, instruction.destination);
    if (start <= id) inside.insert(id);
  });
  return inside;
}

void add_dtypes(const Plan& plan, const Instruction& kernel, std::set<DType>& dtypes) {
  const auto add = [&](SlotId id) {
    if (const TensorSlot* tensor = plan.tensor(id)) dtypes.insert(tensor->type.dtype);
  };
  for (const SlotId argument : kernel.arguments) {
    add(argument);
    const auto* list = std::get_if<std::vector<SlotId>>(&plan.values[argument]);
    // Skip the list of indices of `index` and `index_put`. The kernel needs no variant for their dtype.
    if (list != nullptr && !base_op(kernel.op).starts_with("index")) std::ranges::for_each(*list, add);
  }
}

/// Gives an instruction's cost, and caches it per blob, since many calls can share one.
class InstructionCosts {
 public:
  Cost operator()(const Plan& plan, const Instruction& instruction) {
    if (!instruction.is_delegate()) return cost_of(plan, instruction);
    const auto [entry, is_new] = blobs_.try_emplace(instruction.delegate.get());
    if (is_new) entry->second = cost_of(plan, instruction);
    return {entry->second.macs, entry->second.bytes, has_dynamic_size(plan, instruction)};
  }

 private:
  std::unordered_map<const Delegate*, Cost> blobs_;
};

}  // namespace

std::vector<OperatorTotals> operator_totals_of(const Program& program) {
  InstructionCosts costs;
  std::vector<OperatorTotals> totals;
  for (const ProgramMethod& method : program.methods) {
    std::map<std::pair<bool, std::string_view>, OperatorTotals> by_key;
    const std::set<InstructionId> repeated = in_loops(method.plan);
    for (const auto& [id, instruction] : method.plan.instructions) {
      if (instruction.kind != InstructionKind::kKernel && !instruction.is_delegate()) continue;
      const std::string& key = instruction.backend ? *instruction.backend : instruction.kernel;
      OperatorTotals& total = by_key[{instruction.is_delegate(), key}];
      if (total.calls++ == 0) total = {&method, key, instruction.is_delegate(), 1};
      const Cost cost = costs(method.plan, instruction);
      total.cost += cost;
      total.known_macs += cost.macs.value_or(0);
      total.repeats_macs |= cost.macs > 0U && repeated.contains(id);
      if (!instruction.is_delegate()) add_dtypes(method.plan, instruction, total.dtypes);
    }
    for (auto& [key, total] : by_key) totals.push_back(std::move(total));
  }
  return totals;
}

ProgramTotals totals_of(const Program& program) {
  ProgramTotals totals{program.pte.bytes};
  const std::vector<OperatorTotals> operators = operator_totals_of(program);
  auto next = operators.begin();
  for (const ProgramMethod& method : program.methods) {
    if (method.plan.instructions.empty()) continue;
    MethodTotals& total = totals.methods.emplace_back(MethodTotals{&method, method.planned_bytes()});
    for (; next != operators.end() && next->method == &method; ++next) {
      (next->is_backend ? total.partitions : total.kernel_calls) += next->calls;
      total.cost += next->cost;
      total.known_macs += next->known_macs;
      total.repeats_macs |= next->repeats_macs;
    }
    for (const auto& [id, instruction] : method.plan.instructions) {
      // `Cost{}` is unknown, so adding it makes the total unknown.
      if (instruction.kind == InstructionKind::kUnknown) total.cost += Cost{};
    }
  }
  return totals;
}

bool has_kv_cache(const Program& program, const ProgramMethod& method) {
  return holds_kv_cache(method) ||
         (!method.plan.instructions.empty() && declares_kv_cache(program) && takes_integers(method));
}

std::optional<std::size_t> most_tokens_in_a_call(const Program& program) {
  std::optional<std::size_t> most;
  for (const ProgramMethod& method : program.methods) {
    if (!has_kv_cache(program, method)) continue;
    const TensorSlot* first = method.inputs.empty() ? nullptr : method.plan.tensor(method.inputs.front());
    if (first == nullptr || !holds_integers(*first)) return std::nullopt;
    const Sizes sizes = first->type.fixed_sizes();
    if (sizes.size() != 2 || sizes[0] != 1 || sizes[1] < 1) return std::nullopt;
    most = std::max(most.value_or(0), static_cast<std::size_t>(sizes[1]));
  }
  return most;
}

}  // namespace etinspect
