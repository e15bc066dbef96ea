#include "link/fit/call_fit.h"

#include <fmt/format.h>

namespace etinspect {

const Backend* other_backend(const Calls& calls, const Call& call, const Instruction& instruction) {
  if (!instruction.backend || call.inner.empty()) return nullptr;
  const std::vector<BackendEvent> events = calls.backend_events(call.inner);
  const Backend* named = find_backend(instruction.backend, events);
  return named == nullptr || named->recognizes(events) ? nullptr : find_backend(std::nullopt, events);
}

std::string misfit_of_calls(const Calls& calls, const Method& method) {
  const bool has_control_flow = method.graph.subgraphs.size() != 1;
  for (const auto& [id, call] : calls.by_instruction) {
    const auto mapped = method.plan.instructions.find(id);
    if (mapped == method.plan.instructions.end()) {
      if (has_control_flow) continue;
      if (call.is_delegate())
        return fmt::format("instruction {} ran a delegate that the ETRecord does not have", id);
      if (call.kind == Framework::kJump)
        return fmt::format("instruction {} is a jump, but the graph has no control flow", id);
    } else if (call.is_delegate() != mapped->second.backend.has_value()) {
      return fmt::format("instruction {} is a delegate call only in the {}", id,
                         call.is_delegate() ? "dump" : "ETRecord");
    } else if (call.kind == Framework::kJump || call.kind == Framework::kOtherControl) {
      return fmt::format("instruction {} is a {} only in the dump", id, calls.event(*call.event).name);
    } else if (const Backend* other = other_backend(calls, call, mapped->second)) {
      return fmt::format("instruction {} logged the events of {}, where the ETRecord has {}", id, other->id,
                         *mapped->second.backend);
    }
  }
  if (!calls.execute || !calls.has_calls) return {};
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (!calls.by_instruction.contains(id)) return fmt::format("the ETRecord's instruction {} never ran", id);
  }
  return {};
}

}  // namespace etinspect
