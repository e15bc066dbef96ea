#include "backends/xnnpack/by_handle.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <unordered_set>

#include "backends/alignment.h"
#include "backends/xnnpack/kernel_types.h"
#include "base/lists.h"

namespace etinspect::xnnpack {
namespace {

/// Whether the node's result can have as many elements as `result`.
bool gives(const Node& node, const XnnValue& result) {
  return !node.type || node.type->admits_count_of(result.shape);
}

bool has_weight_of_shape(const Graph& graph, const Node& node, const Sizes& shape) {
  const std::vector<Dimension> sizes(shape.begin(), shape.end());
  return std::ranges::any_of(node.inputs, [&](ValueId id) {
    const Value& value = graph.values[id];
    return value.is_constant && value.type && std::ranges::is_permutation(value.type->shape, sizes);
  });
}

class HandleAligner {
 public:
  HandleAligner(const Partition& partition, const XnnGraph& blob)
      : graph_(partition.graph),
        blob_(blob),
        inside_(partition.nodes.begin(), partition.nodes.end()),
        nodes_of_(blob_.nodes.size()) {
    std::map<DebugHandle, std::vector<NodeId>> by_handle;
    for (const NodeId id : partition.nodes) {
      const Node& node = graph_.nodes[id];
      if (node.handle && !is_quantization(node)) by_handle[*node.handle].push_back(id);
    }
    std::map<std::pair<DebugHandle, const KernelType*>, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < blob_.nodes.size(); ++i) {
      const XnnNode& node = blob_.nodes[i];
      if (node.handle && node.type != "Convert") alike[{*node.handle, &type_of(node)}].push_back(i);
    }
    for (const auto& [key, members] : alike) resolve(members, by_handle[key.first]);
    for (std::size_t i = 1; i < blob_.nodes.size(); ++i) {
      // The export splits a `cat` of more than five tensors into a chain of nodes, and only the first has a
      // handle. The others get the first one's graph node.
      const XnnNode& node = blob_.nodes[i];
      const XnnNode& last = blob_.nodes[i - 1];
      if (!node.handle && node.type.starts_with("Concatenate") && last.type.starts_with("Concatenate") &&
          node.inputs.front() == last.outputs.front())
        nodes_of_[i] = nodes_of_[i - 1];
    }
    place_linears_without_handles(partition.nodes);
  }

  /// One match per node of the blob.
  [[nodiscard]] std::vector<Alignment::Match> blob_matches() const {
    return mapped(nodes_of_, [](const std::vector<NodeId>& nodes) {
      return Alignment::Match{.nodes = nodes, .is_one_of = nodes.size() > 1};
    });
  }

  std::vector<Alignment::Match> align(std::span<const BlobKernel> kernels,
                                      const std::vector<Alignment::Match>& by_order) {
    std::vector<Alignment::Match> matches(kernels.size());
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const BlobKernel& kernel = kernels[i];
      Alignment::Match& match = matches[i];
      match.remark = kernel.remark;
      if (kernel.nodes.empty() || is_inserted(kernel.remark)) continue;
      const XnnNode& main = blob_.nodes[kernel.nodes.front()];
      match.nodes = nodes_of_[kernel.nodes.front()];
      if (match.nodes.empty() && !main.handle && type_of(main).role == Role::kMatrix && !by_order.empty() &&
          !by_order[i].nodes.empty())
        match.nodes = {by_order[i].nodes.front()};
      match.is_one_of = match.nodes.size() > 1;
      if (kernel.is_activation) match = {activation_after(match.nodes)};
      if (!match.is_one_of && !match.nodes.empty()) add_table_steps(match.nodes, kernel);
      has_kernel_.insert(match.nodes.begin(), match.nodes.end());
    }
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      // If the next kernel found no node, it may be the activation's, which then was not fused.
      const bool next_is_open =
          i + 1 < kernels.size() && kernels[i + 1].nodes.empty() && kernels[i + 1].remark == Remark::kNone;
      if (matches[i].is_one_of) continue;
      absorb_fused(graph_, inside_, matches[i].nodes, [&](NodeId id) {
        const std::string& op = graph_.nodes[id].op;
        return !has_kernel_.contains(id) &&
               (family_of(op) == Family::kBatchNorm || (is_clamp(op) && !next_is_open));
      });
    }
    return matches;
  }

 private:
  /// Pairs `members`, which are blob nodes of one type and one handle, with `pieces`, the graph nodes of that
  /// handle. The two need not be in the same order, so type and shape decide first, and order only breaks
  /// ties.
  void resolve(const std::vector<std::size_t>& members, std::vector<NodeId> pieces) {
    constexpr std::size_t kMostPieces = 64;
    narrow(pieces,
           [&](const Node& node) { return &type_of(node) == &type_of(blob_.nodes[members.front()]); });
    if (pieces.size() > kMostPieces) return;
    std::map<std::vector<NodeId>, std::vector<std::size_t>> rivals;
    for (const std::size_t member : members) {
      std::vector<NodeId> nodes = pieces;
      for (const std::uint32_t output : blob_.nodes[member].outputs) {
        const XnnValue& result = blob_.values[output];
        narrow(nodes, [&](const Node& node) { return gives(node, result); });
        narrow(nodes, [&](const Node& node) {
          return node.type && node.type->admits({node.type->dtype, result.shape});
        });
      }
      rivals[nodes].push_back(member);
    }
    for (const auto& [nodes, alike] : rivals) {
      for (std::size_t i = 0; i < alike.size(); ++i)
        nodes_of_[alike[i]] = alike.size() == nodes.size() ? std::vector{nodes[i]} : nodes;
    }
  }

  /// Matches the FullyConnected nodes that have no debug handle, as after an export in two steps. They are
  /// paired in order with the partition's linear nodes whose handles the blob does not mention, provided that
  /// the counts and all the weights' shapes agree.
  void place_linears_without_handles(std::span<const NodeId> partition) {
    std::set<std::optional<DebugHandle>> mentioned;
    std::vector<std::size_t> linears;
    for (std::size_t i = 0; i < blob_.nodes.size(); ++i) {
      const XnnNode& node = blob_.nodes[i];
      if (node.handle && node.type != "Convert") mentioned.insert(node.handle);
      if (!node.handle && node.type == "FullyConnected" && node.inputs.size() > 1) linears.push_back(i);
    }
    if (linears.empty()) return;
    std::vector<NodeId> products;
    std::ranges::copy_if(partition, std::back_inserter(products), [&](NodeId id) {
      return common_name(graph_.nodes[id].op) == "linear" && !mentioned.contains(graph_.nodes[id].handle);
    });
    const auto agree = [&](std::size_t linear, NodeId id) {
      return has_weight_of_shape(graph_, graph_.nodes[id], blob_.values[blob_.nodes[linear].inputs[1]].shape);
    };
    if (!std::ranges::equal(linears, products, agree)) return;
    for (std::size_t i = 0; i < linears.size(); ++i) nodes_of_[linears[i]] = {products[i]};
  }

  /// Removes the nodes that `keep` rejects, unless it rejects all of them.
  template <typename Keep>
  void narrow(std::vector<NodeId>& nodes, Keep keep) const {
    const auto drops = [&](NodeId id) { return !keep(graph_.nodes[id]); };
    if (!std::ranges::all_of(nodes, drops)) std::erase_if(nodes, drops);
  }

  /// The graph node of an activation that was fused into `nodes`. The blob has no handle for it, but it is
  /// the node's only user, perhaps after a dropout.
  [[nodiscard]] std::vector<NodeId> activation_after(const std::vector<NodeId>& nodes) const {
    std::optional<NodeId> next = nodes.size() == 1 ? only_user(graph_, inside_, nodes.front()) : std::nullopt;
    while (next && may_vanish(graph_.nodes[*next])) next = only_user(graph_, inside_, *next);
    if (!next || type_of(graph_.nodes[*next]).role != Role::kClamp) return {};
    return {*next};
  }

  void add_table_steps(std::vector<NodeId>& nodes, const BlobKernel& kernel) const {
    for (const std::uint32_t step : std::span(kernel.nodes).subspan(1)) {
      if (nodes_of_[step].size() == 1) nodes.push_back(nodes_of_[step].front());
    }
  }

  const Graph& graph_;
  const XnnGraph& blob_;
  std::unordered_set<NodeId> inside_;
  /// For each node of the blob, the graph nodes that it may have been compiled from.
  std::vector<std::vector<NodeId>> nodes_of_;
  std::unordered_set<NodeId> has_kernel_;
};

bool may_become(const Graph& graph, const Node& node, const XnnGraph& blob, const XnnNode& compiled) {
  const XnnValue& result = blob.values[compiled.outputs.front()];
  if (!gives(node, result)) return false;
  const DType dtype = node.type ? node.type->dtype : DType::kUnknown;
  if ((dtype == DType::kFloat16 && result.datatype == "fp32") ||
      (dtype == DType::kFloat32 && result.datatype == "fp16"))
    return false;
  if (family_of(node.op) == Family::kBatchNorm || compiled.inputs.size() < 2) return true;
  return std::ranges::any_of(node.inputs, [&](ValueId input) {
    const std::optional<TensorType>& type = graph.values[input].type;
    return !type || type->admits_count_of(blob.values[compiled.inputs[1]].shape);
  });
}

}  // namespace

Alignment align_by_handle(const Partition& partition, const Alignment& by_order) {
  // `by_order` may confirm the partition, but never rules it out. The ETRecord was already compared with the
  // .pte, which is a better test than kernel names.
  return {HandleAligner(partition, *partition.blob->xnnpack).align(partition.kernels, by_order.matches),
          by_order.fits == true ? by_order.fits : std::nullopt, by_order.foreign_kernels};
}

Alignment align_compiled(const Partition& partition, const Delegate& delegate) {
  return delegate.xnnpack ? Alignment{HandleAligner(partition, *delegate.xnnpack).blob_matches()}
                          : Alignment();
}

bool may_compile_to(const Partition& partition, const Delegate& delegate) {
  if (!delegate.xnnpack) return true;
  const Graph& graph = partition.graph;
  std::vector<const Node*> heavy;
  std::map<DebugHandle, std::vector<const Node*>> by_handle;
  for (const NodeId id : partition.nodes) {
    const Node& node = graph.nodes[id];
    const Family family = family_of(node.op);
    // Accepts a partition with an attention node unchecked, since that node compiles to matrix products whose
    // sizes the graph does not show.
    if (family == Family::kAttention) return true;
    if (family != Family::kConvolution && family != Family::kMatrix && family != Family::kBatchNorm) continue;
    heavy.push_back(&node);
    if (node.handle) by_handle[*node.handle].push_back(&node);
  }
  return std::ranges::all_of(delegate.xnnpack->nodes, [&](const XnnNode& compiled) {
    const auto is_it = [&](const Node* node) {
      return may_become(graph, *node, *delegate.xnnpack, compiled);
    };
    return type_of(compiled).role != Role::kMatrix ||
           std::ranges::any_of(compiled.handle ? by_handle[*compiled.handle] : heavy, is_it);
  });
}

}  // namespace etinspect::xnnpack
