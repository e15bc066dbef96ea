#include "link/call_fit.h"

#include <fmt/format.h>

namespace etinspect {
namespace {

/// The known backend whose events a call logged, if the record names another known one.
const Backend* other_backend(const Steps& steps, const Step& step, const Instruction& instruction) {
  if (!instruction.backend || step.inner.empty()) return nullptr;
  const std::vector<BackendEvent> events = steps.backend_events(step.inner);
  const Backend* named = find_backend(instruction.backend, events);
  return named == nullptr || named->recognizes(events) ? nullptr : find_backend(std::nullopt, events);
}

}  // namespace

std::string misfit_of_calls(const Steps& steps, const Method& method) {
  const bool has_control_flow = method.graph.subgraphs.size() != 1;
  for (const auto& [id, step] : steps.by_instruction) {
    const auto mapped = method.plan.instructions.find(id);
    if (mapped == method.plan.instructions.end()) {
      if (has_control_flow) continue;
      if (step.is_delegate())
        return fmt::format("instruction {} ran a delegate that the record does not have", id);
      if (step.call_kind == Framework::kJump)
        return fmt::format("instruction {} is a jump, but the graph has no control flow", id);
    } else if (step.is_delegate() != mapped->second.backend.has_value()) {
      return fmt::format("instruction {} is a delegate call only in the {}", id,
                         step.is_delegate() ? "dump" : "record");
    } else if (step.call_kind == Framework::kJump || step.call_kind == Framework::kOtherControl) {
      return fmt::format("instruction {} is a {} only in the dump", id, steps.event(*step.call).name);
    } else if (const Backend* other = other_backend(steps, step, mapped->second)) {
      return fmt::format("instruction {} logged the events of {}, where the record has {}", id, other->id,
                         *mapped->second.backend);
    }
  }
  if (!steps.execute || !steps.has_calls) return {};
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (!steps.by_instruction.contains(id)) return fmt::format("the record's instruction {} never ran", id);
  }
  return {};
}

}  // namespace etinspect
