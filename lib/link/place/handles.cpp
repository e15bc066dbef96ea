#include "link/place/handles.h"

#include <set>

namespace etinspect {

std::vector<DebugHandle> resolve_handles(const Method& method, InstructionId instruction,
                                         std::optional<std::string_view> delegate_id) {
  const auto found = method.plan.instructions.find(instruction);
  if (found == method.plan.instructions.end()) return {};
  if (!delegate_id) return distinct(found->second.handles);
  const auto& by_id = found->second.handles_by_delegate_id;
  const auto entry = by_id.find(*delegate_id);
  return entry == by_id.end() ? std::vector<DebugHandle>() : distinct(entry->second);
}

std::vector<DebugHandle> distinct(std::vector<DebugHandle> handles) {
  if (handles.size() < 2) return handles;
  std::set<DebugHandle> seen;
  std::erase_if(handles, [&](DebugHandle handle) { return !seen.insert(handle).second; });
  return handles;
}

}  // namespace etinspect
