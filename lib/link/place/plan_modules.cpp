#include "link/place/plan_modules.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backends/backend.h"
#include "link/place/join.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

bool has_weight_of_shape(const Graph& graph, const Node& node, const Sizes& shape) {
  return std::ranges::any_of(node.inputs, [&](ValueId id) {
    const Value& value = graph.values[id];
    return value.is_constant && value.type &&
           std::ranges::is_permutation(value.type->shape, std::vector<Dimension>(shape.begin(), shape.end()));
  });
}

/// An export in two steps leaves its Linears without handles. They are the partition's matrix products that
/// the blob does not mention, in order, provided that the counts and all the weights' shapes agree.
void place_linears(const XnnGraph& blob, const Graph& graph, std::vector<const Node*> partition,
                   std::vector<std::optional<std::string>>& modules) {
  std::set<std::optional<DebugHandle>> mentioned;
  std::vector<std::size_t> linears;
  for (std::size_t i = 0; i < blob.nodes.size(); ++i) {
    const XnnNode& node = blob.nodes[i];
    if (node.handle && node.type != "Convert") mentioned.insert(node.handle);
    if (!node.handle && node.type == "FullyConnected" && node.inputs.size() > 1) linears.push_back(i);
  }
  std::erase_if(partition, [&](const Node* node) {
    return common_name(node->op) != "linear" || mentioned.contains(node->handle);
  });
  const auto agree = [&](std::size_t linear, const Node* node) {
    return has_weight_of_shape(graph, *node, blob.values[blob.nodes[linear].inputs[1]].shape);
  };
  if (!std::ranges::equal(linears, partition, agree)) return;
  for (std::size_t i = 0; i < linears.size(); ++i) modules[linears[i]] = partition[i]->module;
}

const XnnGraph* xnnpack_graph_of(const Instruction& instruction) {
  return instruction.delegate && instruction.delegate->xnnpack ? &*instruction.delegate->xnnpack : nullptr;
}

}  // namespace

PlanModules::PlanModules(const EtRecord* record) {
  if (record == nullptr) return;
  for (const Method& method : record->methods)
    methods_[method.name] = {&method, nodes_by_handle(method.graph)};
}

std::vector<const Node*> PlanModules::nodes_of(const ProgramMethod& method, InstructionId id) {
  const auto indexed = methods_.find(method.name);
  const Instruction* mapped = indexed == methods_.end() ? nullptr : indexed->second.method->plan.find(id);
  if (mapped == nullptr) return {};
  std::vector<const Node*> nodes;
  for (const DebugHandle handle : std::set(mapped->handles.begin(), mapped->handles.end())) {
    for (const NodeId node : indexed->second.nodes[handle])
      nodes.push_back(&indexed->second.method->graph.nodes[node]);
  }
  std::ranges::sort(nodes);
  return nodes;
}

std::optional<std::string> PlanModules::of_instruction(const ProgramMethod& method, InstructionId id) {
  return shared_module(nodes_of(method, id));
}

std::vector<std::optional<std::string>> PlanModules::of_blob_nodes(const ProgramMethod& method,
                                                                   InstructionId id) {
  if (const auto& delegate = method.plan.instructions.at(id).delegate; delegate && delegate->vulkan)
    return of_aligned_nodes(method, id);
  const XnnGraph* blob = xnnpack_graph_of(method.plan.instructions.at(id));
  if (blob == nullptr) return {};
  std::vector<std::optional<std::string>> modules(blob->nodes.size());
  const std::vector<const Node*> partition = nodes_of(method, id);
  if (partition.empty()) return modules;
  std::map<std::optional<DebugHandle>, std::vector<const Node*>> by_handle;
  for (const Node* node : partition) by_handle[node->handle].push_back(node);
  std::map<std::optional<DebugHandle>, std::optional<std::string>> module_by_handle;
  for (const auto& [handle, nodes] : by_handle) module_by_handle[handle] = shared_module(nodes);
  for (std::size_t i = 0; i < modules.size(); ++i) modules[i] = module_by_handle[blob->nodes[i].handle];
  place_linears(*blob, methods_.at(method.name).method->graph, partition, modules);
  return modules;
}

std::vector<std::optional<std::string>> PlanModules::of_aligned_nodes(const ProgramMethod& method,
                                                                      InstructionId id) {
  const Delegate& delegate = *method.plan.instructions.at(id).delegate;
  std::vector<std::optional<std::string>> modules(delegate.vulkan->size());
  const auto found = methods_.find(method.name);
  if (found == methods_.end()) return modules;
  IndexedMethod& indexed = found->second;
  if (!indexed.placement) indexed.placement = place_nodes(*indexed.method, nullptr, &method.plan);
  const Graph& graph = indexed.method->graph;
  const Alignment alignment =
      find_backend(delegate.backend, {})->align_compiled({graph, indexed.placement->nodes_of[id]}, delegate);
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const std::vector<NodeId>& nodes = alignment.matches[i].nodes;
    if (!nodes.empty()) modules[i] = graph.nodes[nodes.front()].module;
  }
  return modules;
}

std::optional<std::string> PlanModules::of_result(const ProgramMethod& method, InstructionId id,
                                                  SlotId value) {
  if (methods_.empty()) return std::nullopt;
  const Instruction& call = method.plan.instructions.at(id);
  if (std::exchange(last_call_, &call) != &call) {
    last_results_.clear();
    const std::vector<SlotId> arguments = method.plan.tensors_in(call.arguments);
    const std::optional<std::string> whole = of_instruction(method, id);
    for (const SlotId argument : arguments) last_results_[argument] = whole;
    const XnnGraph* blob = xnnpack_graph_of(call);
    const std::vector<std::optional<std::string>> modules = of_blob_nodes(method, id);
    std::vector<std::optional<std::string>> made_in(blob != nullptr ? blob->values.size() : 0);
    for (std::size_t i = 0; blob != nullptr && i < modules.size(); ++i) {
      const XnnNode& node = blob->nodes[i];
      // A change of layout or of type that the backend put in belongs with the value that it changes.
      const bool is_inserted = node.inputs.size() == 1 && (!node.handle || node.type == "Convert");
      for (const std::uint32_t output : node.outputs) {
        made_in[output] = is_inserted ? made_in[node.inputs.front()] : modules[i];
        const std::size_t position = blob->values[output].argument.value_or(arguments.size());
        if (position < arguments.size() && made_in[output])
          last_results_[arguments[position]] = made_in[output];
      }
    }
  }
  return last_results_[value];
}

}  // namespace etinspect
