#include "load/etrecord/graph_builder.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/etrecord/node_metadata.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

bool is_allocation(const SavedNode& node) { return node.target.ends_with("memory.alloc"); }
bool is_delegate_call(const SavedNode& node) { return node.target.ends_with("executorch_call_delegate"); }

/// The node's operator. A custom operator that mutates an argument, such as a KV cache, is saved inside an
/// `auto_functionalized` wrapper, so the wrapped operator is returned.
std::string op_of(const SavedNode& node) {
  const bool is_wrapper = node.target.starts_with("torch.ops.higher_order.auto_functionalized") &&
                          !node.inputs.empty() && !node.inputs.front().text.empty();
  return op_of_target(is_wrapper ? node.inputs.front().text : node.target);
}

/// Before ExecuTorch 1.0 a node's name is not saved. It is recovered from its outputs: a single output has
/// the node's name, and an unused one is called `<name>_unused_<n>`.
std::string name_of(const SavedNode& node, const std::vector<std::string>& outputs, std::string_view op) {
  if (!node.name.empty()) return node.name;
  for (const std::string& output : outputs) {
    if (contains(output, "_unused_")) return std::string(before(output, "_unused_"));
  }
  return outputs.empty() ? std::string(base_op(op)) : outputs.front();
}

std::vector<std::string> value_names(const std::vector<SavedArgument>& arguments) {
  std::vector<std::string> names;
  for (const SavedArgument& argument : arguments)
    names.insert(names.end(), argument.values.begin(), argument.values.end());
  return names;
}

std::optional<Quantization> quantization_of(const Node& node) {
  const std::span<const double> scale = node.scalar("scale");
  const std::span<const double> zero_point = node.scalar("zero_point");
  if (scale.size() != 1 || zero_point.size() != 1) return std::nullopt;
  return Quantization{scale.front(), zero_point.front()};
}

bool is_weight(std::string_view input_kind) {
  return input_kind == "parameter" || input_kind == "buffer" || input_kind == "tensor_constant";
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const std::map<InstructionId, Instruction>& instructions)
      : instructions_(instructions) {}

  Graph build(const SavedProgram& program) {
    graph_.subgraphs.emplace_back();
    bounds_ = program.bounds;
    graph_.nodes.reserve(program.graph.nodes.size());
    graph_.values.reserve(program.graph.types.size());
    traces_.reserve(program.graph.nodes.size());
    NameScope scope = scope_of(program.graph, 0, 0);
    scope.saved_late = was_saved_late(program.graph);
    graph_.user_inputs = declare_inputs(program, scope, {});
    add_nodes(program.graph, scope);
    for (std::size_t i = 0; i < program.graph.outputs.size(); ++i) {
      const SavedArgument& output = program.graph.outputs[i];
      const bool is_result =
          i >= program.output_specs.size() || program.output_specs[i].kind == "user_output";
      if (is_result && output.values.empty()) graph_.user_outputs.emplace_back();
      for (const std::string& name : output.values) {
        const ValueId value = find_value(scope, name);
        graph_.values[value].is_graph_output = true;
        if (is_result) graph_.user_outputs.emplace_back(value);
      }
    }
    repair_quantization_nodes();
    return std::move(graph_);
  }

 private:
  /// The names within one graph. Subgraphs and lowered modules reuse names, so each gets its own scope.
  struct NameScope {
    SubgraphId subgraph = 0;
    std::size_t depth = 0;
    bool saved_late = false;
    /// The control-flow node that contains this graph. A node that has no module inherits the owner's module.
    std::optional<NodeId> owner;
    std::unordered_map<std::string_view, const TensorType*> types;
    std::unordered_map<std::string, ValueId> values;
  };

  static NameScope scope_of(const SavedGraph& saved, SubgraphId subgraph, std::size_t depth) {
    if (depth > limits::kNesting) fail("graphs nested deeper than the limit of {} levels", limits::kNesting);
    NameScope scope{subgraph, depth};
    scope.types.reserve(saved.types.size());
    scope.values.reserve(saved.types.size());
    for (const auto& [name, type] : saved.types) scope.types.emplace(name, &type);
    return scope;
  }

  ValueId new_value(NameScope& scope, const std::string& name) {
    Value& value = graph_.values.emplace_back(Value{name});
    if (const auto type = scope.types.find(name); type != scope.types.end()) value.type = *type->second;
    if (value.type) value.type->bounds = bounds_of(value.type->shape, bounds_);
    return scope.values[name] = static_cast<ValueId>(graph_.values.size() - 1);
  }

  ValueId find_value(NameScope& scope, const std::string& name) {
    const auto found = scope.values.find(name);
    return found != scope.values.end() ? found->second : new_value(scope, name);
  }

  /// Returns the graph's inputs that are not weights. For a lowered module, those become the `arguments` of
  /// its call.
  std::vector<ValueId> declare_inputs(const SavedProgram& program, NameScope& scope,
                                      const std::vector<ValueId>& arguments) {
    std::vector<ValueId> user_inputs;
    const std::set<std::string_view> written = program.written_buffers();
    for (std::size_t i = 0; i < program.graph.inputs.size(); ++i) {
      const bool weight = i < program.input_specs.size() && is_weight(program.input_specs[i].kind);
      for (const std::string& name : program.graph.inputs[i].values) {
        if (!weight && user_inputs.size() < arguments.size())
          scope.values[name] = arguments[user_inputs.size()];
        const ValueId value = find_value(scope, name);
        // A buffer that the method writes is state, and no backend can compute with it ahead of time.
        const bool is_state = weight && written.contains(program.input_specs[i].buffer);
        graph_.values[value].is_constant |= weight && !is_state;
        if (is_state) state_.insert(value);
        if (!weight) user_inputs.push_back(value);
      }
    }
    return user_inputs;
  }

  void add_nodes(const SavedGraph& saved, NameScope& scope) {
    for (const SavedNode& node : saved.nodes) {
      if (is_allocation(node)) continue;
      if (is_delegate_call(node) && !node.inputs.empty() && node.inputs.front().text.starts_with('{')) {
        splice_lowered_module(node, scope);
      } else {
        add_node(node, scope);
      }
    }
  }

  /// Replaces a delegate call with the nodes that were lowered into it. The call's first argument holds their
  /// graph, as JSON.
  void splice_lowered_module(const SavedNode& call, NameScope& outer) {
    const SavedProgram program =
        within(call.inputs.front().name, [&] { return parse_program(call.inputs.front().text); });
    std::vector<ValueId> arguments;
    for (const std::string& name : value_names(call.inputs)) arguments.push_back(find_value(outer, name));
    NameScope inner = scope_of(program.graph, outer.subgraph, outer.depth + 1);
    inner.owner = outer.owner;
    declare_inputs(program, inner, arguments);
    add_nodes(program.graph, inner);
    const std::vector<std::string> inner_names = value_names(program.graph.outputs);
    const std::vector<std::string> outer_names = value_names(call.outputs);
    for (std::size_t i = 0; i < std::min(inner_names.size(), outer_names.size()); ++i) {
      outer.values[outer_names[i]] = find_value(inner, inner_names[i]);
    }
  }

  void add_node(const SavedNode& saved, NameScope& scope) {
    const auto id = static_cast<NodeId>(graph_.nodes.size());
    Node node{.op = op_of(saved), .origin = saved.origin, .subgraph = scope.subgraph};
    const std::vector<std::string> outputs = value_names(saved.outputs);
    node.name = name_of(saved, outputs, node.op);
    node.handle = handle_of(saved, scope);
    for (const std::string& name : value_names(saved.inputs)) {
      // Skips the `out` arguments of a graph that was saved after emission. They are allocations and carry no
      // data.
      if (scope.saved_late && !scope.values.contains(name)) continue;
      node.inputs.push_back(find_value(scope, name));
      graph_.values[node.inputs.back()].users.push_back(id);
    }
    const bool constant = is_constant(graph_, node);
    for (const std::string& name : outputs) {
      node.outputs.push_back(new_value(scope, name));
      graph_.values.back().producer = id;
      graph_.values.back().is_constant = constant;
    }
    if (!node.outputs.empty()) node.type = graph_.values[node.outputs.front()].type;
    for (const SavedArgument& argument : saved.inputs) {
      if (!argument.numbers.empty() && argument.values.empty())
        node.scalars.push_back({argument.name, argument.numbers});
      // The one text that a cost depends on is einsum's. It is kept as its characters' codes.
      if (argument.name == "equation")
        node.scalars.push_back({argument.name, {argument.text.begin(), argument.text.end()}});
    }
    if (is_quantization(node)) {
      node.original_op = base_op(node.op);
      node.quantization = quantization_of(node);
    } else {
      node.original_op = original_op(saved.original_target, saved.torch_function);
    }
    locate(node, saved, scope);
    graph_.nodes.push_back(std::move(node));
    graph_.subgraphs[scope.subgraph].push_back(id);
    for (const SavedArgument& argument : saved.inputs) {
      for (const SavedGraph& body : argument.graphs) add_body(id, body, scope);
    }
  }

  void add_body(NodeId owner, const SavedGraph& body, const NameScope& outer) {
    NameScope scope = scope_of(body, static_cast<SubgraphId>(graph_.subgraphs.size()), outer.depth + 1);
    scope.owner = owner;
    scope.saved_late = outer.saved_late;
    graph_.subgraphs.emplace_back();
    graph_.nodes[owner].bodies.push_back(scope.subgraph);
    for (const std::string& name : value_names(body.inputs)) new_value(scope, name);
    add_nodes(body, scope);
    for (const std::string& name : value_names(body.outputs))
      graph_.values[find_value(scope, name)].is_graph_output = true;
  }

  /// The node's debug handle. In a graph that was saved late, the field holds an instruction id instead, and
  /// the handle is looked up under that instruction.
  [[nodiscard]] std::optional<DebugHandle> handle_of(const SavedNode& saved, const NameScope& scope) const {
    const auto number = parse_number<DebugHandle>(saved.debug_handle);
    // Only nodes that became a kernel had their handle overwritten.
    const bool overwritten = scope.saved_late && !saved.target.ends_with("memory.view") &&
                             !saved.target.starts_with("torch.ops.higher_order.");
    if (!number || !overwritten) return number;
    const auto instruction = instructions_.find(static_cast<InstructionId>(*number));
    if (scope.subgraph != 0 || instruction == instructions_.end() || instruction->second.backend ||
        instruction->second.handles.empty()) {
      return std::nullopt;
    }
    return instruction->second.handles.front();
  }

  void locate(Node& node, const SavedNode& saved, const NameScope& scope) {
    if (!saved.stack_trace.empty()) {
      std::shared_ptr<const StackTrace>& trace = traces_[saved.stack_trace];
      if (!trace) trace = std::make_shared<const StackTrace>(parse_stack_trace(saved.stack_trace));
      node.stack = trace;
    }
    const std::vector<ModuleFrame> frames = parse_module_stack(saved.module_stack);
    if (!frames.empty()) {
      if (std::cmp_greater_equal(std::ranges::count(frames.back().path, '.'), limits::kNesting))
        fail("modules nested deeper than the limit of {} levels", limits::kNesting);
      node.module = frames.back().path;
      node.module_class = frames.back().class_name;
    }
    if (!is_quantization(node)) {
      for (const ModuleFrame& frame : frames) graph_.module_classes.try_emplace(frame.path, frame.class_name);
    }
    if (scope.owner && node.module.value_or("").empty()) {
      node.module_is_outer = !node.module;
      node.module = graph_.nodes[*scope.owner].module;
      node.module_class = graph_.nodes[*scope.owner].module_class;
    }
  }

  /// Quantize and dequantize nodes carry the metadata of wherever a pass inserted them. They get that of the
  /// node that produces their value instead, or for a weight or state, that of the node that uses it.
  void repair_quantization_nodes() {
    const auto adopt = [](Node& node, const Node& from) {
      node.module = from.module;
      node.module_class = from.module_class;
      node.stack = from.stack;
    };
    const auto reads_stored = [&](const Node& node) {
      return is_constant(graph_, node) ||
             (!node.inputs.empty() && state_.contains(before_quantization(graph_, node.inputs.front())));
    };
    const Node root{.module = "",
                    .module_class = graph_.module_classes.contains("") ? graph_.module_classes.at("") : ""};
    for (std::size_t id = graph_.nodes.size(); id-- > 0;) {
      Node& node = graph_.nodes[id];
      if (!is_quantization(node) || !reads_stored(node) || node.outputs.empty()) continue;
      const std::vector<NodeId>& users = graph_.values[node.outputs.front()].users;
      adopt(node, users.empty() ? root : graph_.nodes[users.front()]);
    }
    for (Node& node : graph_.nodes) {
      if (!is_quantization(node) || reads_stored(node) || node.inputs.empty()) continue;
      const std::optional<NodeId> producer = graph_.values[node.inputs.front()].producer;
      adopt(node, producer ? graph_.nodes[*producer] : root);
    }
  }

  const std::map<InstructionId, Instruction>& instructions_;
  Graph graph_;
  SymbolBounds bounds_;
  std::set<ValueId> state_;
  std::unordered_map<std::string, std::shared_ptr<const StackTrace>> traces_;
};

}  // namespace

bool was_saved_late(const SavedGraph& graph) { return std::ranges::any_of(graph.nodes, is_allocation); }

Graph build_graph(const SavedProgram& program, const std::map<InstructionId, Instruction>& instructions) {
  return GraphBuilder(instructions).build(program);
}

}  // namespace etinspect
