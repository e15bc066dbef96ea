#include "link/place/rewritten_kernels.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/limits.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The ascending ids of kernels that are in no map, by name.
using StrayKernels = std::map<std::string_view, std::vector<InstructionId>>;

StrayKernels stray_kernels(const Method& method, const Calls* calls, const Plan* program) {
  StrayKernels kernels;
  const auto add = [&](InstructionId id, std::string_view name) {
    if (!name.empty() && method.plan.find(id) == nullptr && !is_inserted_op(kernel_op(name)))
      kernels[name].push_back(id);
  };
  if (program != nullptr) {
    for (const auto& [id, instruction] : program->instructions) add(id, instruction.kernel);
  } else if (calls != nullptr) {
    for (const auto& [id, call] : calls->by_instruction) add(id, call.kernel_name);
  }
  return kernels;
}

/// For each unplaced node, the stray kernels of its operator. A node gets none unless the operator has as
/// many kernels as nodes, and those kernels fit no other operator.
std::map<NodeId, std::vector<InstructionId>> first_options(const Graph& graph, const Placement& placement,
                                                           const StrayKernels& kernels) {
  std::map<std::string_view, std::vector<NodeId>> nodes_by_op;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (placement.instructions_of[id].empty() && !may_vanish(node) && !is_constant(graph, node))
      nodes_by_op[node.op].push_back(id);
  }
  std::map<std::string_view, std::vector<std::string_view>> ops_of_kernel;
  std::map<std::string_view, std::size_t> names_of_op;
  for (const auto& [name, ids] : kernels) {
    for (const auto& [op, nodes] : nodes_by_op) {
      if (!may_replace_op(name, op)) continue;
      ops_of_kernel[name].push_back(op);
      ++names_of_op[op];
    }
  }
  std::map<NodeId, std::vector<InstructionId>> options;
  for (const auto& [name, ops] : ops_of_kernel) {
    const std::vector<NodeId>& nodes = nodes_by_op.at(ops.front());
    const std::vector<InstructionId>& ids = kernels.at(name);
    if (ops.size() > 1 || names_of_op.at(ops.front()) > 1 || nodes.size() != ids.size() ||
        nodes.size() * ids.size() > limits::kHandlePairs)
      continue;
    for (const NodeId node : nodes) options[node] = ids;
  }
  return options;
}

/// Removes the options that would break the order of the data flow. With `forward`, a node must run after all
/// that it depends on; otherwise, before all that depends on it.
void keep_data_flow(const Graph& graph, const Placement& placement,
                    std::map<NodeId, std::vector<InstructionId>>& options, bool forward) {
  const std::int64_t sign = forward ? 1 : -1;
  std::vector<std::int64_t> bounds(graph.values.size(), std::numeric_limits<std::int64_t>::min());
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const auto id = static_cast<NodeId>(forward ? i : graph.nodes.size() - 1 - i);
    const Node& node = graph.nodes[id];
    std::int64_t bound = std::numeric_limits<std::int64_t>::min();
    for (const ValueId value : forward ? node.inputs : node.outputs) bound = std::max(bound, bounds[value]);
    const auto own = options.find(id);
    if (own != options.end())
      std::erase_if(own->second, [&](InstructionId option) { return sign * option <= bound; });
    const std::vector<InstructionId>& places =
        own != options.end() ? own->second : placement.instructions_of[id];
    if (!places.empty() && !may_vanish(node) && !is_constant(graph, node))
      bound = std::max(bound, sign * (forward ? places.front() : places.back()));
    for (const ValueId value : forward ? node.outputs : node.inputs)
      bounds[value] = std::max(bounds[value], bound);
  }
}

/// The .pte says which tensors each kernel reads. A node keeps only the kernels that read, for each of its
/// inputs, a tensor written by the instruction that computed that input.
void keep_readers(const Graph& graph, const Placement& placement, const Plan& program,
                  std::map<NodeId, std::vector<InstructionId>>& options) {
  // The first instruction to name a tensor writes it, and a view stands for its source.
  std::map<SlotId, InstructionId> writers;
  for (const auto& [id, instruction] : program.instructions) {
    const std::vector<SlotId> tensors = program.tensors_in(instruction.arguments);
    for (const SlotId slot : tensors)
      writers.try_emplace(
          slot, makes_alias(instruction.op) && slot != tensors.front() ? writers.at(tensors.front()) : id);
  }
  for (auto& [id, kernels] : options) {
    for (ValueId input : graph.nodes[id].inputs) {
      std::optional<NodeId> producer = graph.values[input].producer;
      for (; producer && is_view(graph.nodes[*producer]) && !graph.nodes[*producer].inputs.empty();
           producer = graph.values[input].producer)
        input = graph.nodes[*producer].inputs.front();
      if (!producer || !graph.values[input].type || placement.instructions_of[*producer].size() != 1)
        continue;
      const auto misses = [&](InstructionId kernel) {
        return std::ranges::none_of(program.tensors_in(program.find(kernel)->arguments), [&](SlotId slot) {
          return writers.at(slot) == placement.instructions_of[*producer].front();
        });
      };
      if (!std::ranges::all_of(kernels, misses)) std::erase_if(kernels, misses);
    }
  }
}

}  // namespace

NodesByInstruction infer_rewritten_kernels(const Method& method, const Placement& placement,
                                           const Calls* calls, const Plan* program) {
  const Graph& graph = method.graph;
  auto options = first_options(graph, placement, stray_kernels(method, calls, program));
  if (options.empty()) return {};
  for (const bool forward : {true, false}) keep_data_flow(graph, placement, options, forward);
  if (program != nullptr) keep_readers(graph, placement, *program, options);

  // If a node has no kernel left, or two nodes need the same one, these kernels are not that operator's after
  // all.
  std::set<std::string_view> refuted;
  std::map<InstructionId, NodeId> settled;
  for (const auto& [node, kernels] : options) {
    if (kernels.empty() || (kernels.size() == 1 && !settled.emplace(kernels.front(), node).second))
      refuted.insert(graph.nodes[node].op);
  }
  NodesByInstruction inferred;
  for (const auto& [node, kernels] : options) {
    if (refuted.contains(graph.nodes[node].op)) continue;
    for (const InstructionId kernel : kernels) {
      if (kernels.size() == 1 || !settled.contains(kernel)) inferred[kernel].push_back(node);
    }
  }
  return inferred;
}

}  // namespace etinspect
