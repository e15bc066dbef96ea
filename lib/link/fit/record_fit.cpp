#include "link/fit/record_fit.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/lists.h"
#include "link/place/handles.h"
#include "link/place/program_rows.h"
#include "model/type_text.h"

namespace etinspect {
namespace {

/// Whether a node's result can have become the tensor. Passes that run after the graph is saved may change a
/// layout or quantize, but never the number of elements or a floating-point precision.
bool may_become(const std::optional<TensorType>& saved, const TensorSlot& slot) {
  if (!saved) return true;
  const bool are_floating = is_floating(saved->dtype) && is_floating(slot.type.dtype);
  return saved->admits_count_of(slot.type.fixed_sizes()) &&
         (!are_floating || saved->dtype == slot.type.dtype);
}

std::string type_text(const TensorType& type) {
  return fmt::format("{} {}", info(type.dtype).name, shape_with_bounds(type));
}

std::string misfit_of_inputs(const Graph& graph, const ProgramMethod& planned) {
  if (graph.user_inputs.size() != planned.inputs.size()) return {};
  for (std::size_t i = 0; i < planned.inputs.size(); ++i) {
    const std::optional<TensorType>& saved = graph.values[graph.user_inputs[i]].type;
    const TensorSlot* slot = planned.plan.tensor(planned.inputs[i]);
    if (!saved || slot == nullptr) continue;
    const bool is_dynamic = saved->fixed_sizes().size() < saved->shape.size();
    if (is_dynamic != slot->is_dynamic || !may_become(saved, *slot))
      return fmt::format("input {} is {} in the ETRecord and {} in the program", i, type_text(*saved),
                         type_text(slot->is_dynamic ? slot->type.as_bounds() : slot->type));
  }
  return {};
}

/// False if `nodes` include some of the kernel's operator, and none of those can have the kernel's result.
bool has_result_of(const Graph& graph, const std::vector<NodeId>& nodes, const Plan& plan,
                   const Instruction& kernel) {
  const TensorSlot* result = result_of(plan, kernel);
  bool has_node = false;
  for (const NodeId id : nodes) {
    if (result == nullptr || !runs_op(kernel.kernel, graph.nodes[id].op)) continue;
    if (may_become(graph.nodes[id].type, *result)) return true;
    has_node = true;
  }
  return !has_node;
}

std::string misfit_of_instructions(const Method& method, const Plan& plan) {
  const Graph& graph = method.graph;
  NodesByHandle by_handle = nodes_by_handle(graph);
  std::size_t kernels = 0;
  std::size_t other_operators = 0;
  for (const auto& [id, mapped] : method.plan.instructions) {
    const Instruction* planned = plan.find(id);
    if (planned == nullptr || planned->backend != mapped.backend)
      return fmt::format("they differ at instruction {}", id);
    const auto nodes =
        joined(distinct(mapped.handles), [&](DebugHandle handle) { return by_handle[handle]; });
    if (nodes.empty()) continue;
    if (planned->delegate) {
      const Backend* backend = find_backend(planned->backend, {});
      if (backend != nullptr && backend->may_compile_to != nullptr &&
          !backend->may_compile_to({graph, nodes}, *planned->delegate))
        return fmt::format("the delegate at instruction {} has layers of another size or precision", id);
    } else if (!has_result_of(graph, nodes, plan, *planned)) {
      return fmt::format("instruction {}, {}, has a result of another size or precision", id, planned->op);
    } else if (planned->op.starts_with("aten.") &&
               !may_be_inserted("native_call_" + std::string(base_op(planned->op)))) {
      ++kernels;
      other_operators +=
          std::ranges::none_of(
              nodes, [&](NodeId node) { return may_replace_op(planned->kernel, graph.nodes[node].op); })
              ? 1
              : 0;
    }
  }
  // Up to a quarter of the kernels may disagree, since passes rewrite a few after the graph is saved. More
  // than that means another export.
  if (other_operators * 4 > kernels)
    return fmt::format("{} of {} kernels are of other operators", other_operators, kernels);
  for (const auto& [id, planned] : plan.instructions) {
    if (planned.is_delegate() && graph.subgraphs.size() == 1 && method.plan.find(id) == nullptr)
      return fmt::format("instruction {} is a delegate call only in the program", id);
  }
  return {};
}

}  // namespace

std::string misfit_between(const EtRecord& record, const Program& program) {
  for (const Method& method : record.methods) {
    if (method.plan.instructions.empty()) continue;
    const ProgramMethod* planned = program.find(method.name);
    if (planned == nullptr) return fmt::format("only the ETRecord has a method '{}'", method.name);
    std::string misfit = misfit_of_inputs(method.graph, *planned);
    if (misfit.empty()) misfit = misfit_of_instructions(method, planned->plan);
    if (!misfit.empty())
      return record.methods.size() == 1 ? misfit : fmt::format("in '{}', {}", method.name, misfit);
  }
  return {};
}

}  // namespace etinspect
