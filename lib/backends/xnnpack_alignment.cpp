// No map ties a kernel to a node, but kernels run in the partition's order. Convolutions and matrix
// products are never fused away, so they pair one to one and cut both lists into stretches. Within a
// stretch, the kernels of a type pair with its nodes when they are as many.
#include "backends/xnnpack_alignment.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "base/text.h"

namespace etinspect {
namespace {

enum class Arity { kOther, kUnary };

/// Kernel names, without spaces and in lower case, and the operators that become them.
struct KernelType {
  std::string_view kernels;
  std::string_view ops;
  Arity arity = Arity::kOther;
};

constexpr auto kKernelTypes = std::to_array<KernelType>({
    {"convolution deconvolution fullyconnected dynamicfullyconnected batchmatrixmultiply",
     "convolution linear addmm mm bmm"},
    {"transpose", "permute_copy transpose_copy t_copy _to_copy _to_dim_order_copy"},
    {"clamp", "relu hardtanh clamp", Arity::kUnary},
    {"staticreshape", "view_copy unsqueeze_copy squeeze_copy"},
    {"copy concatenate", "cat clone _clone_dim_order"},
    {"constantpad", "constant_pad_nd"},
    {"add", "add"},
    {"subtract", "sub"},
    {"multiply", "mul"},
    {"divide", "div"},
    {"minimum", "minimum"},
    {"maximum", "maximum"},
    {"prelu", "prelu"},
    {"maxpooling argmaxpooling", "max_pool2d max_pool2d_with_indices"},
    {"averagepooling", "avg_pool2d"},
    {"mean globalaveragepooling", "mean"},
    {"sum", "sum"},
    {"softmax", "_softmax softmax"},
    {"slice", "slice_copy"},
    {"resizebilinear", "upsample_bilinear2d"},
    {"abs", "abs", Arity::kUnary},
    {"ceiling", "ceil", Arity::kUnary},
    {"cosine", "cos", Arity::kUnary},
    {"elu", "elu", Arity::kUnary},
    {"exp", "exp", Arity::kUnary},
    {"floor", "floor", Arity::kUnary},
    {"gelu approxgelu", "gelu", Arity::kUnary},
    {"hardswish", "hardswish", Arity::kUnary},
    {"leakyrelu", "leaky_relu", Arity::kUnary},
    {"log", "log", Arity::kUnary},
    {"negate", "neg", Arity::kUnary},
    {"reciprocalsquareroot", "rsqrt", Arity::kUnary},
    {"sigmoid", "sigmoid", Arity::kUnary},
    {"sine", "sin", Arity::kUnary},
    {"square", "pow", Arity::kUnary},
    {"squareroot", "sqrt", Arity::kUnary},
    {"tanh", "tanh", Arity::kUnary},
});
// The types with rules of their own, by position.
constexpr std::size_t kMatrix = 0, kTranspose = 1, kClamp = 2, kReshape = 3, kCopy = 4, kPad = 5;
constexpr std::size_t kNoType = kKernelTypes.size();

bool lists(std::string_view words, std::string_view word) {
  for (std::size_t at = 0; at < words.size();) {
    const std::string_view next = before(words.substr(at), " ");
    if (next == word) return true;
    at += next.size() + 1;
  }
  return false;
}

std::size_t find_type(std::string_view KernelType::*column, std::string_view word) {
  return std::ranges::find_if(kKernelTypes,
                              [&](const KernelType& type) { return lists(type.*column, word); }) -
         kKernelTypes.begin();
}

std::string bare_name(std::string_view name) {
  std::string type = lower(before(before(name, " #"), " ("));
  std::erase(type, ' ');
  return type;
}

bool is_batch_norm(const Node& node) { return family_of(node.op) == Family::kBatchNorm; }

class Aligner {
 public:
  Aligner(BackendEvents events, const Partition& partition)
      : graph_(partition.graph), inside_(partition.nodes.begin(), partition.nodes.end()) {
    for (const BackendEvent& event : events) {
      names_.push_back(bare_name(event.name));
      details_.push_back(after_last(event.name, " ("));
    }
    const auto powers = std::ranges::count_if(
        partition.nodes, [&](NodeId id) { return base_op(graph_.nodes[id].op) == "pow"; });
    rewrites_squares_ = std::ranges::count(names_, "square") > powers;
    for (const NodeId id : partition.nodes) classify(id);
    alignment_.matches.resize(events.size());
  }

  Alignment align() {
    std::vector<std::size_t> kernels;
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (type_of_kernel(i) == kMatrix) kernels.push_back(i);
    }
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (candidates_[i].type == kMatrix) candidates.push_back(i);
    }
    const bool agree =
        std::ranges::equal(kernels, candidates, [&](std::size_t kernel, std::size_t candidate) {
          const Node& node = graph_.nodes[candidates_[candidate].node];
          return can_run(names_[kernel], node) && has_precision_of(details_[kernel], node);
        });
    if (!agree) return {.fits = hides_matrix_kernels_ ? std::nullopt : std::optional(false)};

    for (std::size_t i = 0; i < kernels.size(); ++i) pair(kernels[i], candidates[i]);
    for (std::size_t i = 0; i <= kernels.size(); ++i) {
      align_stretch(
          {i == 0 ? 0 : kernels[i - 1] + 1, i < kernels.size() ? kernels[i] : names_.size()},
          {i == 0 ? 0 : candidates[i - 1] + 1, i < candidates.size() ? candidates[i] : candidates_.size()});
    }
    for (Alignment::Match& match : alignment_.matches) absorb_fused(match.nodes);
    if (!kernels.empty()) alignment_.fits = true;
    count_foreign_kernels();
    return std::move(alignment_);
  }

 private:
  /// A node that can become a kernel.
  struct Candidate {
    NodeId node;
    std::size_t type;
    /// It may also have been fused or removed.
    bool optional;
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

  [[nodiscard]] std::size_t type_of_kernel(std::size_t kernel) const {
    return find_type(&KernelType::kernels, names_[kernel]);
  }

  /// The only user of `node`'s result, if it is in the partition.
  [[nodiscard]] std::optional<NodeId> only_user(NodeId node) const {
    if (graph_.nodes[node].outputs.empty()) return std::nullopt;
    const Value& value = graph_.values[graph_.nodes[node].outputs.front()];
    if (value.is_graph_output || value.users.size() != 1 || !inside_.contains(value.users.front()))
      return std::nullopt;
    return is_quantization(graph_.nodes[value.users.front()]) ? only_user(value.users.front())
                                                              : value.users.front();
  }

  /// The operator of the node whose result only `id` uses.
  [[nodiscard]] std::string_view feeding_op(NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (node.inputs.empty()) return {};
    const auto producer = graph_.values[before_quantization(graph_, node.inputs.front())].producer;
    if (!producer || !inside_.contains(*producer) || only_user(*producer) != id) return {};
    return is_batch_norm(graph_.nodes[*producer]) ? "convolution" : base_op(graph_.nodes[*producer].op);
  }

  void classify(NodeId id) {
    const Node& node = graph_.nodes[id];
    const std::string_view op = base_op(node.op);
    const std::size_t rank = node.type ? node.type->shape.size() : 0;

    hides_matrix_kernels_ |= family_of(op) == Family::kAttention || op == "matmul";
    inserts_reshapes_ |= op == "convolution" && rank == 3;
    inserts_transposes_ |= op == "convolution" || op == "mean" || op == "prelu" || is_batch_norm(node) ||
                           family_of(op) == Family::kPooling || family_of(op) == Family::kResize;
    if (is_batch_norm(node)) {
      // One that cannot fold into weights runs as a depthwise convolution.
      if (lists("convolution linear addmm", feeding_op(id))) {
        fused_.insert(id);
      } else {
        candidates_.push_back({id, kMatrix, false});
      }
      return;
    }
    const bool is_square =
        rewrites_squares_ && op == "mul" && node.inputs.size() == 2 && node.inputs[0] == node.inputs[1];
    const std::size_t type = find_type(&KernelType::ops, is_square ? "pow" : op);
    const bool constant = is_constant(graph_, node);
    if (type == kNoType || (constant && type == kTranspose)) return;
    const bool fusable_clamp =
        type == kClamp && lists(
                              "convolution linear addmm mm add sub mul div avg_pool2d max_pool2d "
                              "max_pool2d_with_indices relu hardtanh clamp",
                              feeding_op(id));
    candidates_.push_back(
        {id, type, constant || fusable_clamp || type == kPad || (type == kCopy && op != "cat")});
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

  /// A float build and a quantized one run the same kernels, but for their types: "NHWC, F32", "NC, QS8".
  [[nodiscard]] bool has_precision_of(std::string_view details, const Node& node) const {
    if (contains(details, ", Q")) return std::ranges::any_of(graph_.nodes, is_quantization);
    const std::string_view op = base_op(node.op);
    if (!contains(details, ", F") || (op != "convolution" && op != "linear") || node.inputs.size() < 2)
      return true;
    const auto maker = graph_.values[node.inputs[1]].producer;
    return !maker || !inside_.contains(*maker) || !is_quantization(graph_.nodes[*maker]);
  }

  void count_foreign_kernels() {
    std::array<bool, kNoType + 1> has_node{};
    for (const Candidate& candidate : candidates_) has_node.at(candidate.type) = true;
    for (std::size_t kernel = 0; kernel < names_.size(); ++kernel) {
      const std::size_t type = type_of_kernel(kernel);
      if (type > kPad && type != kNoType && !has_node.at(type)) ++alignment_.foreign_kernels;
    }
  }

  void pair(std::size_t kernel, std::size_t candidate) {
    alignment_.matches[kernel].nodes = {candidates_[candidate].node};
  }

  void align_stretch(Range kernels, Range candidates) {
    std::map<std::size_t, Members> by_type;
    for (std::size_t i = candidates.begin; i < candidates.end; ++i)
      by_type[candidates_[i].type].candidates.push_back(i);
    std::vector<std::size_t> unnamed;
    for (std::size_t i = kernels.begin; i < kernels.end; ++i) {
      const std::size_t type = type_of_kernel(i);
      if (names_[i] == "convert") alignment_.matches[i].remark = Remark::kInsertedConversion;
      // A quantized unary operator runs as a lookup table, which is logged without the operator's name.
      if (contains(names_[i], "unary")) unnamed.push_back(i);
      if (type != kNoType) by_type[type].kernels.push_back(i);
    }
    Members tables{unnamed};
    Pairs pairs;
    for (const auto& [type, members] : by_type) {
      if (type == kTranspose && members.candidates.empty()) {
        for (const std::size_t kernel : members.kernels)
          alignment_.matches[kernel].remark = Remark::kInsertedTranspose;
      } else if (kKernelTypes.at(type).arity == Arity::kUnary && members.kernels.empty()) {
        tables.candidates.insert(tables.candidates.end(), members.candidates.begin(),
                                 members.candidates.end());
      } else if (!(type == kTranspose && inserts_transposes_) && !(type == kReshape && inserts_reshapes_)) {
        pair_in_order(members, pairs);
      }
    }
    std::ranges::sort(tables.candidates);
    pair_in_order(tables, pairs);
    // Out of order, something was moved, and only a type's sole member is still certain.
    const bool in_order = std::ranges::is_sorted(pairs, {}, &Pairs::value_type::second);
    for (const auto& [kernel, candidate] : pairs) {
      if (in_order || by_type[candidates_[candidate].type].candidates.size() == 1) pair(kernel, candidate);
    }
  }

  void pair_in_order(const Members& members, Pairs& pairs) {
    std::vector<std::size_t> candidates = members.candidates;
    const auto shares_handle = [&](std::size_t candidate) {
      const std::optional<DebugHandle> handle = graph_.nodes[candidates_[candidate].node].handle;
      return handle && handle == graph_.nodes[candidates_[candidates.front()].node].handle;
    };
    if (members.kernels.size() == 1 && candidates.size() > 1 &&
        type_of_kernel(members.kernels.front()) == kClamp && std::ranges::all_of(candidates, shares_handle)) {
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
      if (candidates_[candidate].optional && candidates_[candidate].type == kClamp)
        fused_.insert(candidates_[candidate].node);
    }
  }

  void absorb_fused(std::vector<NodeId>& nodes) const {
    while (!nodes.empty()) {
      const std::optional<NodeId> next = only_user(nodes.back());
      if (!next || !fused_.contains(*next)) return;
      nodes.push_back(*next);
    }
  }

  const Graph& graph_;
  std::unordered_set<NodeId> inside_;
  std::vector<std::string> names_;
  std::vector<std::string_view> details_;
  std::vector<Candidate> candidates_;
  std::unordered_set<NodeId> fused_;
  /// Newer versions of XNNPACK run x * x as a square.
  bool rewrites_squares_ = false;

  bool hides_matrix_kernels_ = false;
  bool inserts_reshapes_ = false;
  bool inserts_transposes_ = false;
  Alignment alignment_;
};

}  // namespace

Alignment align_xnnpack(BackendEvents events, const Partition& partition) {
  return Aligner(events, partition).align();
}

}  // namespace etinspect
