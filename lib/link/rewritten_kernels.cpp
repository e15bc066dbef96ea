#include "link/rewritten_kernels.h"

#include "ops/operators.h"

namespace etinspect {

NodesByInstruction infer_rewritten_kernels(const Method& method, const Calls& calls,
                                           const Placement& placement) {
  const Graph& graph = method.graph;
  std::map<std::string_view, std::vector<InstructionId>> kernels_by_name;
  for (const auto& [id, call] : calls.by_instruction) {
    if (call.kernel && !method.plan.instructions.contains(id) && !may_be_inserted(call.kernel_name))
      kernels_by_name[call.kernel_name].push_back(id);
  }
  std::map<std::string_view, std::vector<NodeId>> nodes_by_op;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (placement.instructions_of[id].empty() && !may_vanish(node) && !is_constant(graph, node))
      nodes_by_op[node.op].push_back(id);
  }
  std::map<std::string_view, std::vector<std::string_view>> ops_of_kernel;
  std::map<std::string_view, std::size_t> kernels_of_op;
  for (const auto& [name, kernels] : kernels_by_name) {
    for (const auto& [op, nodes] : nodes_by_op) {
      if (!may_replace_op(name, op)) continue;
      ops_of_kernel[name].push_back(op);
      kernels_of_op[op] += kernels.size();
    }
  }
  NodesByInstruction inferred;
  for (const auto& [name, ops] : ops_of_kernel) {
    const std::vector<NodeId>& nodes = nodes_by_op.at(ops.front());
    if (ops.size() == 1 && nodes.size() == 1 && kernels_of_op.at(ops.front()) == 1)
      inferred[kernels_by_name.at(name).front()] = nodes;
  }
  return inferred;
}

}  // namespace etinspect
