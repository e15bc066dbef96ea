#include "link/runs/method_candidates.h"

#include <algorithm>

#include "base/lists.h"
#include "ops/operators.h"

namespace etinspect {

MethodCandidates::MethodCandidates(std::vector<Candidate> methods) : methods_(std::move(methods)) {
  if (methods_.size() > 1) outlines_ = mapped(methods_, outline_of);
}

bool MethodCandidates::has(const std::string& name) const {
  return std::ranges::count(methods_, name, &Candidate::name) > 0;
}

MethodCandidates::Outline MethodCandidates::outline_of(const Candidate& method) {
  Outline outline;
  if (method.planned != nullptr) {
    for (const auto& [id, instruction] : method.planned->plan.instructions) {
      outline.last = id;
      if (instruction.kind == InstructionKind::kJump) break;
    }
    return outline;
  }
  std::map<DebugHandle, std::vector<std::string_view>> by_handle;
  for (const Node& node : method.symbols->graph.nodes) {
    if (node.handle && node.subgraph == 0) {
      by_handle[*node.handle].push_back(node.op);
    } else {
      outline.unmapped_ops.insert(node.op);
    }
  }
  std::set<DebugHandle> mapped;
  for (const auto& [id, instruction] : method.symbols->plan.instructions) {
    outline.last = id;
    for (const DebugHandle handle : instruction.handles) {
      mapped.insert(handle);
      if (!instruction.backend) outline.ops[id].insert(by_handle[handle].begin(), by_handle[handle].end());
    }
  }
  for (const auto& [handle, ops] : by_handle) {
    if (ops.size() > 1 || !mapped.contains(handle)) outline.unmapped_ops.insert(ops.begin(), ops.end());
  }
  return outline;
}

bool MethodCandidates::can_run(std::size_t method, InstructionId id, std::string_view kernel) const {
  if (const ProgramMethod* planned = methods_[method].planned) {
    const Instruction* instruction = planned->plan.find(id);
    return instruction != nullptr &&
           (!kernel.starts_with("native_call_") || runs_op(kernel, instruction->op));
  }
  if (may_be_inserted(kernel)) return true;
  const Outline& outline = outlines_[method];
  const auto may_be_one_of = [&](const std::set<std::string_view>& ops) {
    return std::ranges::any_of(ops, [&](std::string_view op) { return may_replace_op(kernel, op); });
  };
  if (const auto ops = outline.ops.find(id); ops != outline.ops.end())
    return ops->second.empty() || may_be_one_of(ops->second);
  const Method& symbols = *methods_[method].symbols;
  const bool ends_at_last = symbols.graph.subgraphs.size() == 1 && !symbols.plan.instructions.empty();
  return id <= outline.last || !ends_at_last || may_be_one_of(outline.unmapped_ops);
}

std::vector<Candidate> MethodCandidates::plausible_for(const Calls& calls) {
  if (methods_.size() < 2 || calls.by_instruction.empty()) return methods_;
  const bool is_complete = calls.execute && calls.has_calls;
  std::vector<char> kept;
  kept.reserve(methods_.size());
  for (const Outline& outline : outlines_)
    kept.push_back(!is_complete || outline.last <= calls.by_instruction.rbegin()->first ? 1 : 0);
  for (const auto& [id, call] : calls.by_instruction) {
    if (!call.kernel) continue;
    std::vector<char>& able = can_run_kernel_[{id, call.kernel_name}];
    while (able.size() < methods_.size()) able.push_back(can_run(able.size(), id, call.kernel_name) ? 1 : 0);
    for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = std::min(kept[i], able[i]);
  }
  std::vector<Candidate> methods;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] != 0) methods.push_back(methods_[i]);
  }
  return methods;
}

}  // namespace etinspect
