// No map ties an operator to a node, but Vulkan's passes keep the partition's order. Each step links what it
// can, and those links cut both lists into shorter stretches for the next:
//
//   1. convolutions and matrix products, by kind and sizes
//   2. the other operators that compute, by name and size
//   3. an operator that stands for a whole pattern, such as `rms_norm`, to the nodes that are left
//   4. views and copies, which passes add, merge and drop, by the shapes that they read and write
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

bool only_moves(std::string_view op) {
  return family_of(op) == Family::kReshape || is_plumbing(op) || base_op(op) == "expand_copy";
}

bool has_count_of(const std::optional<TensorType>& saved, const std::optional<TensorType>& compiled) {
  return !saved || !compiled || saved->admits_count_of(compiled->fixed_sizes());
}

/// As Vulkan allocates it.
Sizes largest_sizes(const std::optional<TensorType>& type) {
  if (!type) return {};
  return type->bounds.empty() ? type->fixed_sizes() : type->bounds;
}

/// A quantized operator's weights are packed, and it reads scales too.
bool has_plain_operands(const VulkanOperator& op) {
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

  [[nodiscard]] bool is_open(std::size_t op) const {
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
      if (is_open(op)) all.back().operators.push_back(op);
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

  /// Returns false if the operators cannot all be among the nodes.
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

  [[nodiscard]] bool has_operands_of(const Node& saved, const VulkanOperator& op) const {
    return !has_plain_operands(op) || std::ranges::all_of(op.inputs, [&](const TensorType& input) {
      // A folded batch norm brings a bias.
      return input.shape.size() < 2 || std::ranges::any_of(saved.inputs, [&](ValueId value) {
               return has_count_of(graph_.values[value].type, input);
             });
    });
  }

  bool pair_heavy() {
    Stretch heavy;
    bool may_have_more_nodes = !is_certain_;
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      if (is_heavy(ops_[op])) heavy.operators.push_back(op);
      may_have_more_nodes |= ops_[op].starts_with("et_vk.") && contains(ops_[op], "sdpa");
    }
    std::ranges::copy_if(nodes_, std::back_inserter(heavy.nodes),
                         [&](NodeId id) { return is_heavy(node(id).op); });
    const bool are_paired = (may_have_more_nodes || heavy.operators.size() == heavy.nodes.size()) &&
                            pair(heavy, [&](std::size_t op, const Node& saved) {
                              return family_of(ops_[op]) == family_of(saved.op) &&
                                     has_count_of(saved.type, operators_[op].result) &&
                                     has_operands_of(saved, operators_[op]);
                            });
    // A newer release may have operators of its own that change the count.
    const bool all_are_known = std::ranges::none_of(ops_, [](const std::string& op) {
      return op.starts_with("et_vk.") && family_of(op) == Family::kUnknown;
    });
    const bool all_are_plain = std::ranges::all_of(
        heavy.operators, [&](std::size_t op) { return has_plain_operands(operators_[op]); });
    if (!heavy.operators.empty() && (are_paired || (all_are_known && all_are_plain)))
      alignment_.fits = are_paired;
    return are_paired;
  }

  /// The 8-bit matrix product takes no bias, so an `add` is put in after it.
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
      return only_moves(ops_[op]) || !names.contains(common_name(ops_[op]));
    });
    pair(stretch, [&](std::size_t op, const Node& saved) {
      return common_name(ops_[op]) == common_name(saved.op) &&
             has_count_of(saved.type, operators_[op].result);
    });
  }

  void absorb_activations() {
    std::set<std::string_view> open;
    for (std::size_t op = 0; op < operators_.size(); ++op) {
      // If the next shader's id names no operator, it may be the activation, which then was not fused.
      if (operators_[op].name.empty()) return;
      if (is_open(op)) open.insert(base_op(ops_[op]));
    }
    for (Alignment::Match& match : alignment_.matches) {
      absorb_fused(graph_, inside_, match.nodes, [&](NodeId id) {
        const std::string& op = node(id).op;
        return (is_clamp(op) || family_of(op) == Family::kBatchNorm) && !open.contains(base_op(op)) &&
               taken_.insert(id).second;
      });
    }
  }

  /// A fused operator stands where its pattern's last node stood. Nodes in different modules belong to
  /// different patterns.
  void link_pattern(Stretch stretch) {
    std::erase_if(stretch.operators, [&](std::size_t op) { return only_moves(ops_[op]); });
    std::erase_if(stretch.nodes,
                  [&](NodeId id) { return only_moves(node(id).op) || is_constant(graph_, node(id)); });
    if (stretch.operators.size() != 1 || !ops_[stretch.operators.front()].starts_with("et_vk.")) return;
    const std::size_t op = stretch.operators.front();
    const auto gives_result = [&](NodeId id) { return has_count_of(node(id).type, operators_[op].result); };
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
      return only_moves(node(id).op) && input_sizes(id) == largest_sizes(node(id).type);
    };
    std::map<Move, std::pair<std::vector<std::size_t>, std::vector<std::vector<NodeId>>>> alike;
    for (const std::size_t op : stretch.operators) {
      const VulkanOperator& move = operators_[op];
      if (only_moves(ops_[op]) && !move.inputs.empty())
        alike[{kind_of(ops_[op]), largest_sizes(move.inputs.front()), largest_sizes(move.result)}]
            .first.push_back(op);
    }
    std::set<NodeId> merged;
    for (const NodeId id : stretch.nodes) {
      if (!only_moves(node(id).op) || merged.contains(id) || does_nothing(id)) continue;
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
  /// Per operator, spelled as a node's.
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
