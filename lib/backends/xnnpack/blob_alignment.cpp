// Matches XNNPACK's kernel events to the nodes of its blob. Kernels run in the order of the nodes, but at
// load XNNPACK removes some nodes and adds a few kernels, by rules that change with its release. So both
// lists are walked in order, and every sequence of these moves is tried:
//
//   1. a node takes the next kernel, if the kernel's name allows it
//   2. a node with a fused activation takes the next kernel and the Clamp after it
//   3. consecutive 8-bit elementwise nodes take one lookup-table kernel
//   4. a node is skipped, if XNNPACK may have removed it
//   5. a kernel is skipped, if XNNPACK may have added it
//
// A kernel gets a node only if every way to use up both lists gives it the same one.
#include "backends/xnnpack/blob_alignment.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "backends/xnnpack/kernel_types.h"
#include "base/text.h"

namespace etinspect::xnnpack {
namespace {

bool is_8_bit(const XnnValue& value) { return value.datatype == "qint8" || value.datatype == "quint8"; }
bool is_convolution(const XnnNode& node) { return lists("Conv2d DepthwiseConv2d", node.type); }
bool squares(const XnnNode& node) {
  return node.type == "Square" || (node.type == "Multiply" && node.inputs.front() == node.inputs.back());
}

DType dtype_of(const XnnValue& value) {
  if (value.datatype == "fp32") return DType::kFloat32;
  if (value.datatype == "fp16") return DType::kFloat16;
  if (value.datatype == "bf16") return DType::kBfloat16;
  if (value.datatype == "quint8") return DType::kUint8;
  return lists("qint8 qdint8 qpint8", value.datatype) ? DType::kInt8 : DType::kUnknown;
}

bool can_run(const Kernel& kernel, const XnnNode& node) {
  const KernelType& type = type_of(node);
  if (kernel.name == "binaryelementwise") return type.role == Role::kBinary;
  if (kernel.name == "unaryelementwise") return type.is_unary();
  if (kernel.name == "convolution") return is_convolution(node);
  if (kernel.name == "deconvolution") return node.type == "ConvTranspose2d";
  if (kernel.name == "batchmatrixmultiply") return node.type == "BatchMatrixMultiply";
  if (kernel.type->role == Role::kMatrix) return lists("FullyConnected Conv2d", node.type);
  if (kernel.name == "square") return !node.type.empty() && squares(node);
  if (kernel.name == "clamp" && lists("Minimum Maximum", node.type)) return true;
  if (kernel.name == "copy" && type.role == Role::kReshape) return true;
  return kernel.type == &type;
}

class BlobAligner {
 public:
  BlobAligner(BackendEvents events, const XnnGraph& blob)
      : blob_(blob),
        kernels_(kernels_of(events)),
        producers_(blob.values.size()),
        users_(blob.values.size()) {
    for (const XnnNode& node : blob.nodes) {
      for (const std::uint32_t output : node.outputs) producers_[output] = &node;
      for (const std::uint32_t input : node.inputs) {
        if (users_[input].empty() || users_[input].back() != &node) users_[input].push_back(&node);
      }
    }
    converts_halves_ = std::ranges::count(kernels_, "convert", &Kernel::name) >
                           std::ranges::count(blob.nodes, "Convert", &XnnNode::type) &&
                       std::ranges::any_of(blob.values, [](const XnnValue& value) {
                         return lists("fp16 bf16", value.datatype);
                       });
  }

  BlobAlignment align() {
    BlobAlignment alignment{std::vector<BlobKernel>(kernels_.size())};
    if (!pair_matrix_kernels(alignment.kernels)) return {.fit = BlobAlignment::Fit::kMismatch};
    if (!pair_all(alignment.kernels)) alignment.fit = BlobAlignment::Fit::kDoubtful;
    for (std::size_t i = 0; i < kernels_.size(); ++i) describe(alignment.kernels[i], kernels_[i]);
    return alignment;
  }

 private:
  /// How many nodes and how many kernels are used up.
  using State = std::pair<std::size_t, std::size_t>;

  /// Convolutions and matrix products never vanish, so they pair one to one even if nothing else does.
  bool pair_matrix_kernels(std::vector<BlobKernel>& paired) const {
    const auto is_matrix = [](const XnnNode& node) { return type_of(node).role == Role::kMatrix; };
    auto node = std::ranges::find_if(blob_.nodes, is_matrix);
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      if (kernels_[i].type->role != Role::kMatrix) continue;
      if (node == blob_.nodes.end() || !can_run(kernels_[i], *node) || !has_precision_of(kernels_[i], *node))
        return false;
      paired[i].nodes = {static_cast<std::uint32_t>(node - blob_.nodes.begin())};
      node = std::find_if(node + 1, blob_.nodes.end(), is_matrix);
    }
    return node == blob_.nodes.end();
  }

  [[nodiscard]] bool has_precision_of(const Kernel& kernel, const XnnNode& node) const {
    const bool is_quantized = std::ranges::any_of(
        node.inputs, [&](std::uint32_t input) { return blob_.values[input].datatype.starts_with('q'); });
    if (kernel.float_type == DType::kUnknown) return is_quantized || !kernel.is_quantized;
    return kernel.is_quantized == is_quantized &&
           (converts_halves_ || kernel.float_type == dtype_of(result_of(node)));
  }

  /// Returns false if there is no complete alignment, or if there are too many partial ones to tell.
  bool pair_all(std::vector<BlobKernel>& paired) const {
    const std::size_t most_moves = 100'000 + 100 * (blob_.nodes.size() + kernels_.size());
    // Every move leads to a greater state, so one pass in order finds them all.
    std::set<State> reached = {{0, 0}};
    std::vector<std::pair<State, State>> moves;
    for (const State& from : reached) {
      for (const State& to : moves_from(from)) {
        reached.insert(to);
        moves.emplace_back(from, to);
      }
      if (moves.size() > most_moves) return false;
    }

    std::set<State> complete = {{blob_.nodes.size(), kernels_.size()}};
    if (!reached.contains(*complete.begin())) return false;
    std::vector<std::optional<BlobKernel>> agreed(kernels_.size());
    std::ranges::reverse(moves);
    for (const auto& [from, to] : moves) {
      if (!complete.contains(to)) continue;
      complete.insert(from);
      for (std::size_t kernel = from.second; kernel < to.second; ++kernel) {
        keep_common(agreed[kernel], {nodes_between(from.first, to.first), kernel > from.second});
      }
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) paired[i] = agreed[i].value_or(BlobKernel());
    return true;
  }

  /// Keeps in `agreed` only the nodes that `other` has too. Two alignments may agree on a lookup table's main
  /// node, and disagree on where the table ends.
  static void keep_common(std::optional<BlobKernel>& agreed, const BlobKernel& other) {
    if (!agreed) agreed = other;
    std::vector<std::uint32_t>& nodes = agreed->nodes;
    if (nodes.empty() || other.nodes.empty() || nodes.front() != other.nodes.front() ||
        agreed->is_activation != other.is_activation)
      nodes.clear();
    std::erase_if(nodes, [&](std::uint32_t node) { return std::ranges::count(other.nodes, node) == 0; });
  }

  /// The positions from `begin` to `end`, with the conversions last, so that the first is the main node.
  [[nodiscard]] std::vector<std::uint32_t> nodes_between(std::size_t begin, std::size_t end) const {
    std::vector<std::uint32_t> nodes(end - begin);
    std::iota(nodes.begin(), nodes.end(), static_cast<std::uint32_t>(begin));
    std::stable_partition(nodes.begin(), nodes.end(),
                          [&](std::uint32_t node) { return blob_.nodes[node].type != "Convert"; });
    return nodes;
  }

  [[nodiscard]] std::vector<State> moves_from(State state) const {
    const auto [at, next] = state;
    const XnnNode* node = at < blob_.nodes.size() ? &blob_.nodes[at] : nullptr;
    std::vector<State> moves;
    if (node != nullptr && may_vanish(*node)) moves.emplace_back(at + 1, next);
    if (next == kernels_.size()) return moves;
    const Kernel& kernel = kernels_[next];
    if (is_added_at_load(kernel)) moves.emplace_back(at, next + 1);
    if (node == nullptr) return moves;
    if (kernel.name == "invalidunaryop") {
      for (const std::size_t end : table_ends(at)) moves.emplace_back(end, next + 1);
    } else if (can_run(kernel, *node)) {
      moves.emplace_back(at + 1, next + 1);
      // These kernels cannot clamp, so their fused activation follows as one more.
      const bool splits =
          node->has_clamp && (type_of(*node).role == Role::kBinary || node->type == "GlobalAvgPooling2d");
      if (splits && next + 1 < kernels_.size() && lists("clamp unaryelementwise", kernels_[next + 1].name))
        moves.emplace_back(at + 1, next + 2);
    }
    return moves;
  }

  /// True for a kernel that XNNPACK adds at load: packing for Arm's matrix kernels, or a conversion where the
  /// CPU has no kernel for half precision.
  [[nodiscard]] bool is_added_at_load(const Kernel& kernel) const {
    return kernel.name == "packlh" || (converts_halves_ && kernel.name == "convert");
  }

  [[nodiscard]] const XnnValue& result_of(const XnnNode& node) const {
    return blob_.values[node.outputs.front()];
  }

  [[nodiscard]] const XnnNode* only_user_of(std::uint32_t value) const {
    return users_[value].size() == 1 && !blob_.values[value].is_output ? users_[value].front() : nullptr;
  }

  [[nodiscard]] bool may_vanish(const XnnNode& node) const {
    if (node.type.empty() || node.type == "Copy") return true;
    const XnnValue& input = blob_.values[node.inputs.front()];
    const XnnNode* source =
        only_user_of(node.inputs.front()) == &node ? producers_[node.inputs.front()] : nullptr;
    const XnnNode* user = only_user_of(node.outputs.front());
    if (lists("Clamp Minimum Maximum", node.type)) {
      return source != nullptr &&
             (source->has_clamp ||
              lists("Conv2d DepthwiseConv2d ConvTranspose2d FullyConnected AvgPooling2d MaxPooling2d Clamp",
                    source->type));
    }
    if (node.type == "Convert") return lists("qdint8 qpint8", result_of(node).datatype);
    if (node.type == "StaticReshape" && (input.is_constant() || input.shape == result_of(node).shape))
      return true;
    if (user == nullptr) return false;
    if (node.type == "StaticReshape") return user->type == node.type;
    if (node.type == "StaticConstantPad") return is_convolution(*user);
    if (node.type == "StaticTranspose")
      return lists("FullyConnected BatchMatrixMultiply", user->type) && user->inputs.size() > 1 &&
             user->inputs[1] == node.outputs.front();
    return squares(node) && user->type == "GlobalAvgPooling2d";
  }

  /// The positions at which a lookup table that starts at node `first` can end. XNNPACK makes a table of
  /// consecutive elementwise nodes that compute one 8-bit value from one other 8-bit value.
  [[nodiscard]] std::vector<std::size_t> table_ends(std::size_t first) const {
    constexpr std::size_t kLongestTable = 64;
    std::vector<std::size_t> ends;
    std::set<std::uint32_t> known;
    for (std::size_t at = first; at < std::min(blob_.nodes.size(), first + kLongestTable); ++at) {
      const XnnNode& node = blob_.nodes[at];
      if (!type_of(node).is_elementwise()) break;
      for (const std::uint32_t input : node.inputs) {
        if (blob_.values[input].is_constant() || known.contains(input)) continue;
        if (!known.empty() || !is_8_bit(blob_.values[input])) return ends;
        known.insert(input);
      }
      known.insert(node.outputs.front());
      if (is_8_bit(result_of(node))) ends.push_back(at + 1);
    }
    return ends;
  }

  void describe(BlobKernel& paired, const Kernel& kernel) const {
    if (kernel.type->role == Role::kConvert || is_added_at_load(kernel))
      paired.remark = Remark::kInsertedConversion;
    if (paired.nodes.empty() || blob_.nodes[paired.nodes.front()].type.empty()) return;
    const XnnNode& node = blob_.nodes[paired.nodes.front()];
    const XnnValue& result = result_of(node);
    paired.op = "xnnpack." + std::string(paired.is_activation ? "Clamp" : node.type);
    paired.type = {dtype_of(result), {result.shape.begin(), result.shape.end()}};
    if (node.type == "Convert") paired.remark = Remark::kInsertedConversion;
    if (node.type == "StaticTranspose" && !node.handle) paired.remark = Remark::kInsertedTranspose;
    if (wraps_a_1d_convolution(node)) paired.remark = Remark::kInsertedReshape;
  }

  /// True for a reshape that the export put around a 1-D convolution. XNNPACK convolves only in two
  /// dimensions, so [N, C, L] becomes [N, C, L, 1] before the convolution, and is reshaped back after it.
  [[nodiscard]] bool wraps_a_1d_convolution(const XnnNode& node) const {
    if (node.type != "StaticReshape" || node.handle || node.inputs.empty()) return false;
    const auto [sequence, image] =
        std::minmax(blob_.values[node.inputs.front()].shape, result_of(node).shape,
                    [](const Sizes& a, const Sizes& b) { return a.size() < b.size(); });
    return sequence.size() == 3 && image.size() == 4 && image.back() == 1 &&
           std::equal(sequence.begin(), sequence.end(), image.begin());
  }

  const XnnGraph& blob_;
  std::vector<Kernel> kernels_;
  /// Per value.
  std::vector<const XnnNode*> producers_;
  std::vector<std::vector<const XnnNode*>> users_;
  /// True if the blob has half-precision values and more conversions ran than it has nodes for, as on a CPU
  /// without half-precision kernels.
  bool converts_halves_ = false;
};

}  // namespace

BlobAlignment align_with_blob(BackendEvents events, const Delegate& delegate) {
  return delegate.xnnpack ? BlobAligner(events, *delegate.xnnpack).align() : BlobAlignment();
}

}  // namespace etinspect::xnnpack
