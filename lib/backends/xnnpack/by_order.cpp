// No map ties a kernel to a node, but kernels run in the partition's order. Convolutions and matrix products
// are never fused away, so they pair one to one and cut both lists into stretches. Within a stretch, if a
// type has as many kernels as nodes, they pair in order.
#include "backends/xnnpack/by_order.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "backends/alignment.h"
#include "backends/xnnpack/kernel_types.h"
#include "base/text.h"

namespace etinspect::xnnpack {
namespace {

bool is_batch_norm(const Node& node) { return family_of(node.op) == Family::kBatchNorm; }

class OrderAligner {
 public:
  OrderAligner(BackendEvents events, const Partition& partition)
      : graph_(partition.graph),
        inside_(partition.nodes.begin(), partition.nodes.end()),
        kernels_(kernels_of(events)) {
    const auto powers = std::ranges::count_if(
        partition.nodes, [&](NodeId id) { return base_op(graph_.nodes[id].op) == "pow"; });
    rewrites_squares_ = std::ranges::count(kernels_, "square", &Kernel::name) > powers;
    has_conversions_ = std::ranges::count(kernels_, "convert", &Kernel::name) > 0;
    for (const NodeId id : partition.nodes) classify(id);
    alignment_.matches.resize(events.size());
  }

  Alignment align() {
    std::vector<std::size_t> kernels;
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      if (kernels_[i].type->role == Role::kMatrix) kernels.push_back(i);
    }
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (candidates_[i].type->role == Role::kMatrix) candidates.push_back(i);
    }
    const bool agree =
        std::ranges::equal(kernels, candidates, [&](std::size_t kernel, std::size_t candidate) {
          const Node& node = graph_.nodes[candidates_[candidate].node];
          return can_run(kernels_[kernel].name, node) && has_precision_of(kernels_[kernel], node);
        });
    if (!agree) return {.fits = hides_matrix_kernels_ ? std::nullopt : std::optional(false)};

    for (std::size_t i = 0; i < kernels.size(); ++i) pair(kernels[i], candidates[i]);
    for (std::size_t i = 0; i <= kernels.size(); ++i) {
      align_stretch(
          {i == 0 ? 0 : kernels[i - 1] + 1, i < kernels.size() ? kernels[i] : kernels_.size()},
          {i == 0 ? 0 : candidates[i - 1] + 1, i < candidates.size() ? candidates[i] : candidates_.size()});
    }
    for (Alignment::Match& match : alignment_.matches)
      absorb_fused(graph_, inside_, match.nodes, [&](NodeId id) { return fused_.contains(id); });
    if (!kernels.empty()) alignment_.fits = true;
    count_foreign_kernels();
    return std::move(alignment_);
  }

 private:
  /// A node that can become a kernel.
  struct Candidate {
    NodeId node;
    const KernelType* type;
    /// True if XNNPACK may have fused or removed it, so that it has no kernel.
    bool optional;
    /// True if it may be one of the 8-bit steps that XNNPACK runs as a single lookup table.
    bool is_tabular = false;
  };

  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  struct Members {
    std::vector<std::size_t> kernels;
    std::vector<std::size_t> candidates;
  };

  using Pairs = std::map<std::size_t, std::size_t>;

  /// The operator that produces node `id`'s first input, if no other node uses that value; else empty. A
  /// batch norm counts as a convolution.
  [[nodiscard]] std::string_view feeding_op(NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (node.inputs.empty()) return {};
    const auto producer = graph_.values[before_quantization(graph_, node.inputs.front())].producer;
    if (!producer || !inside_.contains(*producer) || only_user(graph_, inside_, *producer) != id) return {};
    return is_batch_norm(graph_.nodes[*producer]) ? "convolution" : base_op(graph_.nodes[*producer].op);
  }

  /// Whether every non-constant input of an elementwise node derives from the same quantized value, through
  /// elementwise nodes only. XNNPACK can run such a chain as one lookup table.
  bool follows_one_quantized_value(NodeId id) {
    std::set<ValueId> sources;
    for (const ValueId input : graph_.nodes[id].inputs) {
      if (graph_.values[input].is_constant) continue;
      const ValueId value = before_quantization(graph_, input);
      const auto producer = graph_.values[value].producer;
      const auto earlier = producer ? table_inputs_.find(*producer) : table_inputs_.end();
      if (earlier == table_inputs_.end() && value == input) return false;
      sources.insert(earlier == table_inputs_.end() ? value : earlier->second);
    }
    if (sources.size() == 1) table_inputs_[id] = *sources.begin();
    return sources.size() == 1;
  }

  void classify(NodeId id) {
    const Node& node = graph_.nodes[id];
    const std::string_view op = base_op(node.op);
    const Family family = family_of(op);
    const std::size_t rank = node.type ? node.type->shape.size() : 0;
    hides_matrix_kernels_ |= family == Family::kAttention || op == "matmul";
    inserts_reshapes_ |= (op == "convolution" || is_batch_norm(node)) && rank == 3;
    inserts_transposes_ |= op == "convolution" || op == "mean" || op == "prelu" || is_batch_norm(node) ||
                           family == Family::kPooling || family == Family::kResize;
    // A batch norm after a convolution or a linear is folded into its weights, and has no kernel. Any other
    // batch norm runs as a depthwise convolution.
    if (is_batch_norm(node) &&
        (feeding_op(id) == "convolution" || (rank == 2 && lists("linear addmm", feeding_op(id))))) {
      fused_.insert(id);
      return;
    }
    const bool is_square =
        rewrites_squares_ && op == "mul" && node.inputs.size() == 2 && node.inputs[0] == node.inputs[1];
    const KernelType& type = is_square ? type_of(Node{.op = "pow"}) : type_of(node);
    if (type.role == Role::kUnknown || (type.role == Role::kTranspose && prepares_weight(id))) return;
    const bool fusable_clamp =
        type.role == Role::kClamp && lists(
                                         "convolution linear addmm mm add sub mul div avg_pool2d max_pool2d "
                                         "max_pool2d_with_indices relu hardtanh clamp",
                                         feeding_op(id));
    const bool optional = is_constant(graph_, node) || fusable_clamp || type.role == Role::kPad ||
                          (type.role == Role::kCopy && op != "cat");
    candidates_.push_back({id, &type, optional, type.is_elementwise() && follows_one_quantized_value(id)});
  }

  /// Whether the node prepares a weight that only one matrix product reads. Such a transpose becomes a flag
  /// of the product, and has no kernel.
  [[nodiscard]] bool prepares_weight(NodeId id) const {
    const std::optional<NodeId> user = only_user(graph_, inside_, id);
    return is_constant(graph_, graph_.nodes[id]) && user &&
           family_of(graph_.nodes[*user].op) == Family::kMatrix;
  }

  [[nodiscard]] bool can_run(std::string_view kernel, const Node& node) const {
    const std::string_view op = base_op(node.op);
    if (kernel == "batchmatrixmultiply") return op == "bmm" || op == "mm";
    if (lists("convolution deconvolution", kernel)) return op == "convolution" || is_batch_norm(node);
    if (op != "convolution" || node.inputs.size() < 2 || !graph_.values[node.inputs[1]].type) return true;
    // Only a 1x1 convolution runs as a fully connected kernel.
    const std::vector<Dimension>& weight = graph_.values[node.inputs[1]].type->shape;
    return weight.size() < 2 || std::all_of(weight.begin() + 2, weight.end(),
                                            [](const Dimension& size) { return size == Dimension(1); });
  }

  /// An export in another precision runs the same kernels with other types, so the types are compared too.
  [[nodiscard]] bool has_precision_of(const Kernel& kernel, const Node& node) const {
    const bool is_stated = kernel.float_type != DType::kUnknown;
    // Another float type is a mismatch only if no conversion ran. On a CPU without half-precision kernels,
    // XNNPACK runs float32 kernels with conversions around them.
    if (is_stated && node.type && is_floating(node.type->dtype) && node.type->dtype != kernel.float_type &&
        !has_conversions_)
      return false;
    if (kernel.is_quantized) return std::ranges::any_of(graph_.nodes, is_quantization);
    if (!is_stated) return true;
    if (!lists("convolution linear", base_op(node.op)) || node.inputs.size() < 2) return true;
    const auto maker = graph_.values[node.inputs[1]].producer;
    return !maker || !inside_.contains(*maker) || !is_quantization(graph_.nodes[*maker]);
  }

  void count_foreign_kernels() {
    std::set<const KernelType*> has_node;
    for (const Candidate& candidate : candidates_) has_node.insert(candidate.type);
    for (const Kernel& kernel : kernels_) {
      const Role role = kernel.type->role;
      const bool needs_node = role == Role::kUnary || role == Role::kBinary || role == Role::kOther;
      if (needs_node && !has_node.contains(kernel.type)) ++alignment_.foreign_kernels;
    }
  }

  void pair(std::size_t kernel, std::size_t candidate) {
    alignment_.matches[kernel].nodes = {candidates_[candidate].node};
  }

  void align_stretch(Range kernels, Range candidates) {
    std::map<const KernelType*, Members> by_type;
    for (std::size_t i = candidates.begin; i < candidates.end; ++i)
      by_type[candidates_[i].type].candidates.push_back(i);
    Members tables;
    for (std::size_t i = kernels.begin; i < kernels.end; ++i) {
      const KernelType* type = kernels_[i].type;
      if (kernels_[i].is_unnamed_unary()) tables.kernels.push_back(i);
      if (type->role == Role::kConvert) {
        alignment_.matches[i].remark = Remark::kInsertedConversion;
      } else if (type->role != Role::kUnknown) {
        by_type[type].kernels.push_back(i);
      }
    }

    Pairs pairs;
    bool tables_are_single = true;
    for (const auto& [type, members] : by_type) {
      const bool hides_in_table =
          !tables.kernels.empty() && members.kernels.size() != members.candidates.size() &&
          std::ranges::any_of(members.candidates, [&](std::size_t i) { return candidates_[i].is_tabular; });
      if (type->role == Role::kTranspose && members.candidates.empty()) {
        for (const std::size_t kernel : members.kernels)
          alignment_.matches[kernel].remark = Remark::kInsertedTranspose;
      } else if (type->is_unary() && members.kernels.empty()) {
        tables.candidates.insert(tables.candidates.end(), members.candidates.begin(),
                                 members.candidates.end());
      } else if (hides_in_table) {
        tables_are_single = false;
      } else if (!(type->role == Role::kTranspose && inserts_transposes_) &&
                 !(type->role == Role::kReshape && inserts_reshapes_)) {
        pair_members(members, pairs);
      }
    }
    std::ranges::sort(tables.candidates);
    if (tables_are_single) pair_members(tables, pairs);

    // If the paired nodes are not in the kernels' order, a pass moved some node. A pair is then certain only
    // if its type has just one node.
    const bool in_order = std::ranges::is_sorted(pairs, {}, &Pairs::value_type::second);
    for (const auto& [kernel, candidate] : pairs) {
      const bool is_sole =
          by_type[candidates_[candidate].type].candidates.size() == 1 && !kernels_[kernel].is_unnamed_unary();
      if (in_order || is_sole) pair(kernel, candidate);
    }
  }

  void pair_members(const Members& members, Pairs& pairs) {
    std::vector<std::size_t> candidates = members.candidates;
    const auto shares_handle = [&](std::size_t candidate) {
      const std::optional<DebugHandle> handle = graph_.nodes[candidates_[candidate].node].handle;
      return handle && handle == graph_.nodes[candidates_[candidates.front()].node].handle;
    };
    if (members.kernels.size() == 1 && candidates.size() > 1 &&
        kernels_[members.kernels.front()].type->role == Role::kClamp &&
        std::ranges::all_of(candidates, shares_handle)) {
      // The two clamps of a hard sigmoid run as one.
      pairs[members.kernels.front()] = candidates.front();
      for (const std::size_t candidate : std::span(candidates).subspan(1))
        fused_.insert(candidates_[candidate].node);
      return;
    }
    if (candidates.size() != members.kernels.size())
      std::erase_if(candidates, [&](std::size_t candidate) { return candidates_[candidate].optional; });
    if (candidates.size() != members.kernels.size()) return;
    for (std::size_t i = 0; i < candidates.size(); ++i) pairs[members.kernels[i]] = candidates[i];
    if (candidates.size() == members.candidates.size()) return;
    for (const std::size_t candidate : members.candidates) {
      if (candidates_[candidate].optional && candidates_[candidate].type->role == Role::kClamp)
        fused_.insert(candidates_[candidate].node);
    }
  }

  const Graph& graph_;
  std::unordered_set<NodeId> inside_;
  std::vector<Kernel> kernels_;
  std::vector<Candidate> candidates_;
  std::unordered_set<NodeId> fused_;
  /// For each node that may be a step of a lookup table, the value that the table would read.
  std::map<NodeId, ValueId> table_inputs_;
  /// Newer versions of XNNPACK run x * x as a square.
  bool rewrites_squares_ = false;
  bool has_conversions_ = false;
  bool hides_matrix_kernels_ = false;
  bool inserts_reshapes_ = false;
  bool inserts_transposes_ = false;
  Alignment alignment_;
};

}  // namespace

Alignment align_by_order(BackendEvents events, const Partition& partition) {
  return OrderAligner(events, partition).align();
}

}  // namespace etinspect::xnnpack
