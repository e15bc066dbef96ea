// A method's exported graph, as an ETRecord stores it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "model/tensor.h"

namespace etinspect {

using DebugHandle = std::int64_t;
using NodeId = std::uint32_t;
using ValueId = std::uint32_t;
using SubgraphId = std::uint32_t;

/// The size of one axis: a number, or for a dynamic size its formula, such as "s77".
using Dimension = std::variant<std::int64_t, std::string>;

struct TensorType {
  DType dtype = DType::kUnknown;
  std::vector<Dimension> shape;

  /// The largest that each size can be; empty for a static shape, or where a bound is not known.
  Sizes bounds;

  bool operator==(const TensorType&) const = default;

  /// The sizes that are numbers. A type from a .pte has no others.
  [[nodiscard]] Sizes fixed_sizes() const;
  /// Whether a value of this type can have as many elements as `sizes`, in whatever layout.
  [[nodiscard]] bool admits_count_of(const Sizes& sizes) const;
  /// The same sizes read as upper bounds, any of which may vary: `[<=128, <=64]`.
  [[nodiscard]] TensorType as_bounds() const;
  /// Whether a run could have logged `layout` for a value of this type.
  [[nodiscard]] bool admits(const TensorLayout& layout) const;
};

struct Frame {
  std::string file;
  int line = 0;
  std::string function;
  std::string text;
  /// In torch's or ExecuTorch's own files.
  bool is_library = false;
};

struct StackTrace {
  /// Outermost first.
  std::vector<Frame> frames;
  /// The innermost frame outside torch's own files.
  std::optional<Frame> source;
  /// A more telling frame, where `source` only forwards the call, as `return self._forward_impl(x)` does. It
  /// is the caller's line, or else the layer's own line inside PyTorch.
  std::optional<Frame> better_source;
};

struct Quantization {
  double scale = 1;
  double zero_point = 0;
};

struct Value {
  std::string name;
  std::optional<TensorType> type;
  std::optional<NodeId> producer;
  std::vector<NodeId> users;
  /// A weight, or computed from weights alone.
  bool is_constant = false;
  bool is_graph_output = false;
};

/// An argument that is not a tensor: a number or a flag, or a list of them.
struct ScalarArgument {
  std::string name;
  std::vector<double> numbers;
};

struct Node {
  std::string name;
  /// Such as "aten.addmm.default".
  std::string op;
  std::optional<DebugHandle> handle;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// The type of the first output.
  std::optional<TensorType> type;
  /// A dotted path; "" is the root.
  std::optional<std::string> module;
  std::string module_class;
  /// Set for a node inside control flow for which the exporter recorded no module. `module` is then that of
  /// the branch or loop, and the node may be in any module under it.
  bool module_is_outer = false;
  std::shared_ptr<const StackTrace> stack;
  /// The name of the ATen node that it came from; empty before ExecuTorch 1.0.
  std::string origin;
  /// The operator that the model's author called, such as "linear" for an `addmm`; empty if the ETRecord does
  /// not say.
  std::string original_op;
  /// The scalar arguments that the exporter wrote. It leaves out those that have their default.
  std::vector<ScalarArgument> scalars;
  /// The scale and zero point of a per-tensor quantize or dequantize node.
  std::optional<Quantization> quantization;
  /// The subgraph that holds it, and those that it runs: branches or a loop body.
  SubgraphId subgraph = 0;
  std::vector<SubgraphId> bodies;

  /// The numbers of the argument `argument`, such as "stride"; none if it has no such argument.
  [[nodiscard]] std::span<const double> scalar(std::string_view argument) const;
  [[nodiscard]] const Frame* source() const { return stack && stack->source ? &*stack->source : nullptr; }
};

/// One method's graph. Lowered modules are spliced in where they are called.
struct Graph {
  /// Producers come before their users.
  std::vector<Node> nodes;
  std::vector<Value> values;
  /// The nodes of each subgraph; the first is the method's own.
  std::vector<std::vector<NodeId>> subgraphs;
  std::vector<ValueId> user_inputs;
  /// One per result; null for a constant.
  std::vector<std::optional<ValueId>> user_outputs;
  std::map<std::string, std::string> module_classes;
};

using NodesByHandle = std::unordered_map<DebugHandle, std::vector<NodeId>>;

/// Indexes the nodes outside control flow. The ETRecord's maps name no node inside a branch or loop, and the
/// handles there can repeat those outside.
NodesByHandle nodes_by_handle(const Graph& graph);

/// True if every input is a weight, so that a backend computes it ahead of time.
bool is_constant(const Graph& graph, const Node& node);

/// Whether the dotted path `module` is `ancestor` or lies under it.
bool is_within(std::string_view module, std::string_view ancestor);
/// "" for a child of the root.
std::string_view parent_module(std::string_view module);

}  // namespace etinspect
