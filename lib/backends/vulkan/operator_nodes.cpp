// Matches Vulkan's operators to the nodes of the ETRecord's graph. No map ties the two, but Vulkan's passes
// keep the partition's order. Each step links what it can, and those links cut both lists into shorter
// stretches for the next:
//
//   1. pair_heavy          convolutions and matrix products, by kind and element count
//   2. link_biases         the `add` after an 8-bit matrix product, to that product's node
//   3. pair_computing      the other operators that compute, by name and element count
//   4. absorb_activations  activations and batch norms, to the operator that they were fused into
//   5. link_pattern        a fused operator such as `rms_norm`, to the nodes that are left
//   6. pair_moves          views and copies, which passes add, merge and drop, by their shapes
#include "backends/vulkan/operator_nodes.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>

#include "backends/alignment.h"
#include "base/text.h"
#include "ops/vulkan_operators.h"

namespace etinspect::vulkan {
namespace {

/// True for an operator that computes nothing: a reshape, an expand, or a copy or conversion of the kind that
/// passes insert (`is_inserted_op`).
bool is_view_or_copy(std::string_view op) {
  return family_of(op) == Family::kReshape || is_inserted_op(op) || base_op(op) == "expand_copy";
}

/// Whether a tensor of the graph can have as many elements as one of Vulkan's. Shapes are not compared, since
/// Vulkan may change the layout. True if either type is unknown.
bool has_element_count_of(const std::optional<TensorType>& from_graph,
                          const std::optional<TensorType>& compiled) {
  return !from_graph || !compiled || from_graph->admits_count_of(compiled->fixed_sizes());
}

/// The sizes with each dynamic dimension at its upper bound, which is how Vulkan allocates a tensor.
Sizes largest_sizes(const std::optional<TensorType>& type) {
  if (!type) return {};
  return type->bounds.empty() ? type->fixed_sizes() : type->bounds;
}

/// Whether the operator reads the same tensors as its graph node, so that the two can be compared. A
/// quantized operator does not: its weights are packed, and it reads scales too.
bool has_unpacked_operands(const VulkanOperator& op) {
  return op.result &&
         (op.name.starts_with("aten.") ? !contains(op.name, "pack") : contains(op.name, "conv_with_clamp"));
}

class OperatorAligner {
 public:
  OperatorAligner(const VulkanGraph& operators, const Partition& partition)
      : operators_(operators),
        graph_(partition.graph),
        nodes_(partition.nodes),
        inside_(nodes_.begin(), nodes_.end()),
        is_certain_(partition.is_certain) {
    alignment_.matches.resize(operators.size());
    for (std::size_t i = 0; i < nodes_.size(); ++i) positions_[nodes_[i]] = i;
    for (const VulkanOperator& op : operators) ops_.push_back(node_op_of_vulkan(op.name));
    for (std::size_t i = 0; i < operators.size(); ++i) alignment_.matches[i].remark = remark_on(operators[i]);
  }

  Alignment align() {
    if (!pair_heavy()) return std::move(alignment_);
    link_biases();
    for (const Stretch& stretch : stretches()) pair_computing(stretch);
    absorb_activations();
    for (const Stretch& stretch : stretches()) link_pattern(stretch);
    for (const Stretch& stretch : stretches()) pair_moves(stretch);
    return std::move(alignment_);
  }

 private:
  /// The unpaired operators and nodes that lie between two pairs.
  struct Stretch {
    std::vector<std::size_t> operators;
    std::vector<NodeId> nodes;
  };

  [[nodiscard]] const Node& node(NodeId id) const { return graph_.nodes[id]; }

  /// Whether the operator still needs a node. An inserted operator needs none, and neither does one that only
  /// computes sizes or checks assertions (`kBookkeeping`).
  [[nodiscard]] bool needs_graph_node(std::size_t op) const {
    const bool has_tensors = operators_[op].result || !operators_[op].inputs.empty();
    return has_tensors && alignment_.matches[op].nodes.empty() &&
           alignment_.matches[op].remark == Remark::kNone && family_of(ops_[op]) != Family::kBookkeeping;
  }

  [[nodiscard]] std::vector<Stretch> stretches() const {
    std::vector<Stretch> all(1);
    std::size_t next = 0;
    const auto add_nodes = [&](std::size_t end) {
      for (; next < end; ++next) {
        const NodeId id = nodes_[next];
        if (!taken_.contains(id) && !is_quantization(node(id)) && node(id).type)
          all.back().nodes.push_back(id);
      }
    };
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      if (needs_graph_node(op)) all.back().operators.push_back(op);
      const Alignment::Match& match = alignment_.matches[op];
      if (match.nodes.empty() || match.is_one_of) continue;
      add_nodes(positions_.at(match.nodes.front()));
      all.emplace_back();
    }
    add_nodes(nodes_.size());
    return all;
  }

  void link(std::size_t op, std::vector<NodeId> nodes) {
    taken_.insert(nodes.begin(), nodes.end());
    alignment_.matches[op].nodes = std::move(nodes);
  }

  /// Pairs the stretch's operators in order with nodes for which `fits` holds, and links the pairs that are
  /// certain. Returns false if some operator gets no node.
  template <typename Fits>
  bool pair(const Stretch& stretch, Fits fits) {
    const auto pairing = pair_in_order(
        stretch.operators.size(), stretch.nodes.size(),
        [&](std::size_t op, std::size_t id) { return fits(stretch.operators[op], node(stretch.nodes[id])); });
    for (std::size_t i = 0; pairing && i < pairing->size(); ++i) {
      if (const auto found = (*pairing)[i]) link(stretch.operators[i], {stretch.nodes[*found]});
    }
    return pairing.has_value();
  }

  [[nodiscard]] bool has_operands_of(const Node& from_graph, const VulkanOperator& op) const {
    return !has_unpacked_operands(op) || std::ranges::all_of(op.inputs, [&](const TensorType& input) {
      // Skips operands with fewer than two dimensions. Folding a batch norm gives a convolution a bias that
      // its graph node does not have.
      return input.shape.size() < 2 || std::ranges::any_of(from_graph.inputs, [&](ValueId value) {
               return has_element_count_of(graph_.values[value].type, input);
             });
    });
  }

  bool pair_heavy() {
    Stretch heavy;
    bool may_have_more_nodes = !is_certain_;
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      if (is_heavy(ops_[op])) heavy.operators.push_back(op);
      // Fused attention is one operator here, but several matrix products in the graph.
      may_have_more_nodes |= ops_[op].starts_with("et_vk.") && contains(ops_[op], "sdpa");
    }
    std::ranges::copy_if(nodes_, std::back_inserter(heavy.nodes),
                         [&](NodeId id) { return is_heavy(node(id).op); });
    const bool are_paired = (may_have_more_nodes || heavy.operators.size() == heavy.nodes.size()) &&
                            pair(heavy, [&](std::size_t op, const Node& from_graph) {
                              return family_of(ops_[op]) == family_of(from_graph.op) &&
                                     has_element_count_of(from_graph.type, operators_[op].result) &&
                                     has_operands_of(from_graph, operators_[op]);
                            });
    // A failure to pair rules the partition out only if every operator is known and unquantized. A newer
    // release may have operators of its own that replace a convolution or a product.
    const bool all_are_known = std::ranges::none_of(ops_, [](const std::string& op) {
      return op.starts_with("et_vk.") && family_of(op) == Family::kUnknown;
    });
    const bool all_are_plain = std::ranges::all_of(
        heavy.operators, [&](std::size_t op) { return has_unpacked_operands(operators_[op]); });
    if (!heavy.operators.empty() && (are_paired || (all_are_known && all_are_plain)))
      alignment_.fits = are_paired;
    return are_paired;
  }

  /// Vulkan's 8-bit matrix product takes no bias, so a pass inserts an `add` after it. Links that `add` to
  /// the product's node.
  void link_biases() {
    std::vector<NodeId> product;
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      if (family_of(ops_[op]) == Family::kBookkeeping) continue;
      if (!product.empty() && base_op(ops_[op]) == "add") link(op, product);
      const std::vector<NodeId>& nodes = alignment_.matches[op].nodes;
      const bool lost_bias = contains(operators_[op].name, "_weight_int8pack_mm") && !nodes.empty() &&
                             node(nodes.front()).inputs.size() == 3;
      product = lost_bias ? nodes : std::vector<NodeId>();
    }
  }

  void pair_computing(Stretch stretch) {
    std::set<std::string_view> names;
    for (const NodeId id : stretch.nodes) names.insert(common_name(node(id).op));
    std::erase_if(stretch.operators, [&](std::size_t op) {
      return is_view_or_copy(ops_[op]) || !names.contains(common_name(ops_[op]));
    });
    pair(stretch, [&](std::size_t op, const Node& from_graph) {
      return common_name(ops_[op]) == common_name(from_graph.op) &&
             has_element_count_of(from_graph.type, operators_[op].result);
    });
  }

  /// Adds to each match the clamps and batch norms that follow its node and were fused into it. One counts as
  /// fused only if no unpaired operator has its name.
  void absorb_activations() {
    std::set<std::string_view> open;
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      // Gives up if any operator has no name, as in shader ids before release 1.1. That operator could be an
      // activation that ran on its own.
      if (operators_[op].name.empty()) return;
      if (needs_graph_node(op)) open.insert(base_op(ops_[op]));
    }
    for (Alignment::Match& match : alignment_.matches) {
      absorb_fused(graph_, inside_, match.nodes, [&](NodeId id) {
        const std::string& op = node(id).op;
        return (is_clamp(op) || family_of(op) == Family::kBatchNorm) && !open.contains(base_op(op)) &&
               taken_.insert(id).second;
      });
    }
  }

  /// If the stretch has just one computing operator left, and it is one of Vulkan's own (`et_vk.*`), links it
  /// to all the computing nodes left: it replaced that pattern. Nothing is linked if the nodes are in
  /// different modules, since they then belong to different patterns.
  void link_pattern(Stretch stretch) {
    std::erase_if(stretch.operators, [&](std::size_t op) { return is_view_or_copy(ops_[op]); });
    std::erase_if(stretch.nodes,
                  [&](NodeId id) { return is_view_or_copy(node(id).op) || is_constant(graph_, node(id)); });
    if (stretch.operators.size() != 1 || !ops_[stretch.operators.front()].starts_with("et_vk.")) return;
    const std::size_t op = stretch.operators.front();
    const auto gives_result = [&](NodeId id) {
      return has_element_count_of(node(id).type, operators_[op].result);
    };
    const auto is_alike = [&](NodeId id) { return node(id).module == node(stretch.nodes.front()).module; };
    if (std::ranges::none_of(stretch.nodes, gives_result) || !std::ranges::all_of(stretch.nodes, is_alike))
      return;
    link(op, stretch.nodes);
    alignment_.matches[op].is_one_of = true;
  }

  [[nodiscard]] Sizes input_sizes(NodeId id) const {
    return node(id).inputs.empty() ? Sizes() : largest_sizes(graph_.values[node(id).inputs.front()].type);
  }

  void pair_moves(const Stretch& stretch) {
    using Move = std::tuple<std::string_view, Sizes, Sizes>;
    const auto kind_of = [](std::string_view op) {
      return family_of(op) == Family::kReshape ? "view" : base_op(op);
    };
    const auto does_nothing = [&](NodeId id) {
      return is_view_or_copy(node(id).op) && input_sizes(id) == largest_sizes(node(id).type);
    };
    std::map<Move, std::pair<std::vector<std::size_t>, std::vector<std::vector<NodeId>>>> alike;
    for (const std::size_t op : stretch.operators) {
      const VulkanOperator& move = operators_[op];
      if (is_view_or_copy(ops_[op]) && !move.inputs.empty())
        alike[{kind_of(ops_[op]), largest_sizes(move.inputs.front()), largest_sizes(move.result)}]
            .first.push_back(op);
    }
    std::set<NodeId> merged;
    for (const NodeId id : stretch.nodes) {
      if (!is_view_or_copy(node(id).op) || merged.contains(id) || does_nothing(id)) continue;
      // A chain of views runs as one.
      std::vector<NodeId> chain = {id};
      absorb_fused(graph_, inside_, chain, [&](NodeId next) {
        return kind_of(node(id).op) == "view" && (kind_of(node(next).op) == "view" || does_nothing(next));
      });
      merged.insert(chain.begin(), chain.end());
      alike[{kind_of(node(id).op), input_sizes(id), largest_sizes(node(chain.back()).type)}].second.push_back(
          std::move(chain));
    }
    for (auto& [move, members] : alike) {
      auto& [ops, chains] = members;
      for (std::size_t i = 0; ops.size() == chains.size() && i < ops.size(); ++i)
        link(ops[i], std::move(chains[i]));
    }
  }

  const VulkanGraph& operators_;
  const Graph& graph_;
  std::span<const NodeId> nodes_;
  std::unordered_set<NodeId> inside_;
  bool is_certain_;
  std::unordered_map<NodeId, std::size_t> positions_;
  /// Each operator's name, spelled as in the graph.
  std::vector<std::string> ops_;
  std::unordered_set<NodeId> taken_;
  Alignment alignment_;
};

}  // namespace

Remark remark_on(const VulkanOperator& op) {
  // The author's clones are dropped. Those that remain change a tensor's layout or storage.
  if (op.name == "aten.clone.default") return Remark::kInsertedTranspose;
  return is_quantization(Node{.op = op.name}) ? Remark::kInsertedConversion : Remark::kNone;
}

Alignment align_operators(const VulkanGraph& operators, const Partition& partition) {
  return OperatorAligner(operators, partition).align();
}

}  // namespace etinspect::vulkan
