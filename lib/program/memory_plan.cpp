#include "program/memory_plan.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/lists.h"
#include "program/covered_length.h"

namespace etinspect {
namespace {

template <typename Test>
std::vector<std::uint64_t> live_bytes_if(const MemoryPlan& plan, Test is_counted) {
  return live_bytes(*plan.method, filtered(plan.tensors, is_counted));
}

}  // namespace

std::vector<std::uint64_t> live_bytes(const ProgramMethod& method, std::span<const PlannedTensor> tensors) {
  // The buffers are laid end to end, so that one number tells any two bytes apart.
  std::vector<std::uint64_t> bases(method.buffers.size());
  std::exclusive_scan(method.buffers.begin(), method.buffers.end(), bases.begin(), std::uint64_t{0});
  struct Step {
    std::size_t instruction;
    std::uint64_t start;
    std::uint64_t end;
    int change;
  };
  std::vector<Step> steps;
  std::vector<std::uint64_t> edges;
  for (const PlannedTensor& tensor : tensors) {
    const std::uint64_t start = bases[tensor.place.buffer - 1] + tensor.place.offset;
    steps.push_back({static_cast<std::size_t>(tensor.first), start, start + tensor.bytes, 1});
    steps.push_back({static_cast<std::size_t>(tensor.last) + 1, start, start + tensor.bytes, -1});
    edges.insert(edges.end(), {start, start + tensor.bytes});
  }
  std::ranges::sort(steps, {}, &Step::instruction);
  CoveredLength covered(std::move(edges));
  std::vector<std::uint64_t> live(std::max<std::size_t>(method.plan.instructions.size(), 1));
  auto step = steps.begin();
  for (std::size_t id = 0; id < live.size(); ++id) {
    for (; step != steps.end() && step->instruction == id; ++step)
      covered.add(step->start, step->end, step->change);
    live[id] = covered.length();
  }
  return live;
}

MemoryPlan memory_plan_of(const ProgramMethod& method) {
  MemoryPlan plan{
      .method = &method, .tensors = planned_tensors(method), .planned_bytes = method.planned_bytes()};
  plan.live_bytes = live_bytes(method, plan.tensors);
  const auto peak = std::ranges::max_element(plan.live_bytes);
  const auto at = static_cast<std::size_t>(peak - plan.live_bytes.begin());
  plan.peak_bytes = plan.static_peak_bytes = *peak;
  plan.peak_instruction = static_cast<InstructionId>(at);
  plan.state_bytes = live_bytes_if(plan, &PlannedTensor::is_state)[at];
  plan.kv_cache_bytes = live_bytes_if(
      plan, [](const PlannedTensor& tensor) { return tensor.role == TensorRole::kKvCache; })[at];
  if (std::ranges::any_of(plan.tensors, &PlannedTensor::is_dynamic)) {
    const std::vector<std::uint64_t> fixed = live_bytes_if(plan, std::not_fn(&PlannedTensor::is_dynamic));
    plan.dynamic_bytes = plan.peak_bytes - fixed[at];
    plan.static_peak_bytes = std::ranges::max(fixed);
  }
  return plan;
}

std::optional<std::uint64_t> declared_workspace(const ProgramMethod& method) {
  std::optional<std::uint64_t> most;
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (instruction.delegate && instruction.scratch.empty())
      most = std::max(most, instruction.delegate->workspace_bytes);
  }
  return most;
}

const Location& location_of_tensor(Symbols& symbols, const ProgramMethod& method,
                                   const PlannedTensor& tensor) {
  static const Location kUnused;
  if (!tensor.owner) return kUnused;
  const Location& owner = tensor.value ? symbols.of_value(method.name, *tensor.owner, *tensor.value)
                                       : symbols.of_instruction(method.name, *tensor.owner);
  if (!tensor.is_state() || (owner.link == Link::kExact && owner.module)) return owner;
  // The kernel that updates a cache in place has no debug handle, but the attention that reads it has one.
  const Location& reader = symbols.of_instruction(method.name, tensor.last_user);
  return reader.module ? reader : owner;
}

}  // namespace etinspect
