// No map ties a kernel to a node, but kernels run in the partition's order. Convolutions and matrix
// products are never fused away, so they pair one to one and cut both lists into stretches. Within a
// stretch, the kernels of a family pair with its nodes when they are as many.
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
struct Family {
  std::string_view kernels;
  std::string_view ops;
  Arity arity = Arity::kOther;
};

constexpr auto kFamilies = std::to_array<Family>({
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
// The families with rules of their own, by position.
constexpr std::size_t kMatrix = 0, kTranspose = 1, kClamp = 2, kReshape = 3, kCopy = 4, kPad = 5;
constexpr std::size_t kNoFamily = kFamilies.size();

bool lists(std::string_view words, std::string_view word) {
  for (std::size_t at = 0; at < words.size();) {
    const std::string_view next = before(words.substr(at), " ");
    if (next == word) return true;
    at += next.size() + 1;
  }
  return false;
}

std::size_t find_family(std::string_view Family::*column, std::string_view word) {
  return std::ranges::find_if(kFamilies, [&](const Family& family) { return lists(family.*column, word); }) -
         kFamilies.begin();
}

std::string kernel_type(std::string_view name) {
  std::string type = lower(before(before(name, " #"), " ("));
  std::erase(type, ' ');
  return type;
}

bool is_batch_norm(const Node& node) { return contains(node.op, "batch_norm"); }

class Aligner {
 public:
  Aligner(BackendEvents events, const Partition& partition)
      : graph_(partition.graph), inside_(partition.nodes.begin(), partition.nodes.end()) {
    for (const BackendEvent& event : events) {
      types_.push_back(kernel_type(event.name));
      details_.push_back(after_last(event.name, " ("));
    }
    const auto powers = std::ranges::count_if(
        partition.nodes, [&](NodeId id) { return base_op(graph_.nodes[id].op) == "pow"; });
    rewrites_squares_ = std::ranges::count(types_, "square") > powers;
    for (const NodeId id : partition.nodes) classify(id);
    alignment_.matches.resize(events.size());
  }

  Alignment align() {
    std::vector<std::size_t> kernels;
    std::vector<std::size_t> steps;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if (kernel_family(i) == kMatrix) kernels.push_back(i);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].family == kMatrix) steps.push_back(i);
    }
    const bool agree = std::ranges::equal(kernels, steps, [&](std::size_t kernel, std::size_t step) {
      const Node& node = graph_.nodes[steps_[step].node];
      return can_run(types_[kernel], node) && has_precision_of(details_[kernel], node);
    });
    if (!agree) return {.fits = hides_matrix_kernels_ ? std::nullopt : std::optional(false)};

    for (std::size_t i = 0; i < kernels.size(); ++i) pair(kernels[i], steps[i]);
    for (std::size_t i = 0; i <= kernels.size(); ++i) {
      align_stretch({i == 0 ? 0 : kernels[i - 1] + 1, i < kernels.size() ? kernels[i] : types_.size()},
                    {i == 0 ? 0 : steps[i - 1] + 1, i < steps.size() ? steps[i] : steps_.size()});
    }
    for (Alignment::Match& match : alignment_.matches) absorb_fused(match.nodes);
    if (!kernels.empty()) alignment_.fits = true;
    count_foreign_kernels();
    return std::move(alignment_);
  }

 private:
  /// A node that can become a kernel.
  struct Step {
    NodeId node;
    std::size_t family;
    /// It may also have been fused or removed.
    bool optional;
  };
  struct Range {
    std::size_t begin;
    std::size_t end;
  };
  struct Members {
    std::vector<std::size_t> kernels;
    std::vector<std::size_t> steps;
  };
  using Pairs = std::map<std::size_t, std::size_t>;

  [[nodiscard]] std::size_t kernel_family(std::size_t kernel) const {
    return find_family(&Family::kernels, types_[kernel]);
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

    hides_matrix_kernels_ |= contains(op, "attention") || op == "matmul";
    inserts_reshapes_ |= op == "convolution" && rank == 3;
    inserts_transposes_ |= op == "convolution" || op == "mean" || op == "prelu" || is_batch_norm(node) ||
                           contains(op, "pool") || contains(op, "upsample");
    if (is_batch_norm(node)) {
      // One that cannot fold into weights runs as a depthwise convolution.
      if (lists("convolution linear addmm", feeding_op(id))) {
        fused_.insert(id);
      } else {
        steps_.push_back({id, kMatrix, false});
      }
      return;
    }
    const bool is_square =
        rewrites_squares_ && op == "mul" && node.inputs.size() == 2 && node.inputs[0] == node.inputs[1];
    const std::size_t family = find_family(&Family::ops, is_square ? "pow" : op);
    const bool constant = is_constant(graph_, node);
    if (family == kNoFamily || (constant && family == kTranspose)) return;
    const bool fusable_clamp =
        family == kClamp && lists(
                                "convolution linear addmm mm add sub mul div avg_pool2d max_pool2d "
                                "max_pool2d_with_indices relu hardtanh clamp",
                                feeding_op(id));
    steps_.push_back(
        {id, family, constant || fusable_clamp || family == kPad || (family == kCopy && op != "cat")});
  }

  [[nodiscard]] bool can_run(std::string_view kernel, const Node& node) const {
    const std::string_view op = base_op(node.op);
    if (kernel == "batchmatrixmultiply") return op == "bmm" || op == "mm";
    if (contains(kernel, "convolution")) return op == "convolution" || is_batch_norm(node);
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
    std::array<bool, kNoFamily + 1> has_node{};
    for (const Step& step : steps_) has_node.at(step.family) = true;
    for (std::size_t kernel = 0; kernel < types_.size(); ++kernel) {
      const std::size_t family = kernel_family(kernel);
      if (family > kPad && family != kNoFamily && !has_node.at(family)) ++alignment_.foreign_kernels;
    }
  }

  void pair(std::size_t kernel, std::size_t step) { alignment_.matches[kernel].nodes = {steps_[step].node}; }

  void align_stretch(Range kernels, Range steps) {
    std::map<std::size_t, Members> families;
    for (std::size_t i = steps.begin; i < steps.end; ++i) families[steps_[i].family].steps.push_back(i);
    std::vector<std::size_t> unnamed;
    for (std::size_t i = kernels.begin; i < kernels.end; ++i) {
      const std::size_t family = kernel_family(i);
      if (types_[i] == "convert") alignment_.matches[i].remark = Remark::kInsertedConversion;
      // A quantized unary operator runs as a lookup table, which is logged without the operator's name.
      if (contains(types_[i], "unary")) unnamed.push_back(i);
      if (family != kNoFamily) families[family].kernels.push_back(i);
    }
    Members tables{unnamed};
    Pairs pairs;
    for (const auto& [family, members] : families) {
      if (family == kTranspose && members.steps.empty()) {
        for (const std::size_t kernel : members.kernels)
          alignment_.matches[kernel].remark = Remark::kInsertedTranspose;
      } else if (kFamilies.at(family).arity == Arity::kUnary && members.kernels.empty()) {
        tables.steps.insert(tables.steps.end(), members.steps.begin(), members.steps.end());
      } else if (!(family == kTranspose && inserts_transposes_) &&
                 !(family == kReshape && inserts_reshapes_)) {
        pair_family(members, pairs);
      }
    }
    std::ranges::sort(tables.steps);
    pair_family(tables, pairs);
    // Out of order, something was moved, and only a family's sole member is still certain.
    const bool in_order = std::ranges::is_sorted(pairs, {}, &Pairs::value_type::second);
    for (const auto& [kernel, step] : pairs) {
      if (in_order || families[steps_[step].family].steps.size() == 1) pair(kernel, step);
    }
  }

  void pair_family(const Members& members, Pairs& pairs) {
    std::vector<std::size_t> steps = members.steps;
    const auto shares_handle = [&](std::size_t step) {
      const std::optional<DebugHandle> handle = graph_.nodes[steps_[step].node].handle;
      return handle && handle == graph_.nodes[steps_[steps.front()].node].handle;
    };
    if (members.kernels.size() == 1 && steps.size() > 1 && kernel_family(members.kernels.front()) == kClamp &&
        std::ranges::all_of(steps, shares_handle)) {
      // The two clamps of a hard sigmoid run as one.
      pairs[members.kernels.front()] = steps.front();
      for (const std::size_t step : std::span(steps).subspan(1)) fused_.insert(steps_[step].node);
      return;
    }
    if (steps.size() != members.kernels.size())
      std::erase_if(steps, [&](std::size_t step) { return steps_[step].optional; });
    if (steps.size() != members.kernels.size()) return;
    for (std::size_t i = 0; i < steps.size(); ++i) pairs[members.kernels[i]] = steps[i];
    if (steps.size() == members.steps.size()) return;
    for (const std::size_t step : members.steps) {
      if (steps_[step].optional && steps_[step].family == kClamp) fused_.insert(steps_[step].node);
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
  std::vector<std::string> types_;
  std::vector<std::string_view> details_;
  std::vector<Step> steps_;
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
