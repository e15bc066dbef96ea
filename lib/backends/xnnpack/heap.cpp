// XNNPACK takes three kinds of memory from the heap, and the blob has all that their sizes depend on:
//
//   packed weights   a copy of each convolution's and matrix product's weights, padded to its kernel's tile
//   indirection      a pointer for each tap of a sliding window, at each pixel of the result
//   the workspace    the values between the nodes, which share memory where their lifetimes do not overlap
//
// A tap here is one position in a filter: a 3x3 window has nine. Tiles are those of x86-64 with AVX2, and
// pointers have 64 bits. Other CPUs pad a little more or less. Sizes are worked out in doubles, since a
// damaged blob can give any number.
#include "backends/xnnpack/heap.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "backends/xnnpack/workspace.h"
#include "base/limits.h"
#include "base/text.h"

namespace etinspect::xnnpack {
namespace {

constexpr double kPointerBytes = 8;

/// What a type of node does with memory.
enum class MemoryRole {
  kOther,
  kConvolution,
  kTransposedConvolution,
  kFullyConnected,
  kBatchedProduct,
  kMaxPooling,
  kResize,
  kClamp,
  /// It can write its result over an input.
  kInPlace,
};

MemoryRole memory_role_of(const XnnNode& node) {
  static const auto memory_roles = [] {
    std::unordered_map<std::string_view, MemoryRole> by_type = {
        {"Conv2d", MemoryRole::kConvolution},
        {"DepthwiseConv2d", MemoryRole::kConvolution},
        {"ConvTranspose2d", MemoryRole::kTransposedConvolution},
        {"FullyConnected", MemoryRole::kFullyConnected},
        {"BatchMatrixMultiply", MemoryRole::kBatchedProduct},
        {"MaxPooling2d", MemoryRole::kMaxPooling},
        {"StaticResizeBilinear2D", MemoryRole::kResize},
        {"Clamp", MemoryRole::kClamp}};
    for (const std::string_view type :
         split("Abs Add ApproxGelu Ceiling Convert Copy Cos Div ELU Exp Floor Gelu Hardswish LeakyReLU Log "
               "Maximum Minimum Multiply Negate PReLU ReciprocalSquareRoot Sigmoid Sin Softmax Square "
               "SquareRoot StaticReshape Subtract Tanh",
               ' '))
      by_type.emplace(type, MemoryRole::kInPlace);
    return by_type;
  }();
  const auto found = memory_roles.find(node.type);
  return found == memory_roles.end() ? MemoryRole::kOther : found->second;
}

bool packs_weights(MemoryRole memory_role) {
  return memory_role == MemoryRole::kConvolution || memory_role == MemoryRole::kTransposedConvolution ||
         memory_role == MemoryRole::kFullyConnected || memory_role == MemoryRole::kBatchedProduct;
}

std::uint64_t whole_bytes(double bytes) {
  return bytes > 0 ? static_cast<std::uint64_t>(std::min(bytes, static_cast<double>(limits::kPlannedBytes)))
                   : 0;
}

double rounded_up(double number, double multiple) { return std::ceil(number / multiple) * multiple; }

double size_at(const Sizes& sizes, std::size_t position) {
  return position < sizes.size() ? static_cast<double>(sizes[position]) : 1;
}

double last_size(const XnnValue& value) { return size_at(value.shape, value.shape.size() - 1); }

/// The sliding window of a convolution or a pooling. Its last three fields are only a convolution's.
struct SlidingWindow {
  explicit SlidingWindow(const Sizes& settings)
      : is_padded(size_at(settings, 0) + size_at(settings, 1) + size_at(settings, 2) + size_at(settings, 3) >
                  0),
        height(size_at(settings, 4)),
        width(size_at(settings, 5)),
        stride_y(size_at(settings, 6)),
        stride_x(size_at(settings, 7)),
        dilation_x(size_at(settings, 9)),
        group_inputs(size_at(settings, 10)),
        group_outputs(size_at(settings, 11)),
        groups(size_at(settings, 12)) {}

  [[nodiscard]] double taps() const { return height * width; }
  /// The depthwise kernels take up to 25 taps. A larger window runs as a grouped convolution.
  [[nodiscard]] bool has_depthwise_kernel() const {
    return group_inputs == 1 && group_outputs == 1 && taps() <= 25;
  }
  /// True for a 1x1 convolution that runs as a plain matrix product, with no indirection buffer.
  [[nodiscard]] bool is_pointwise() const {
    return taps() == 1 && stride_y == 1 && stride_x == 1 && groups == 1 && !is_padded;
  }

  bool is_padded;
  double height;
  double width;
  double stride_y;
  double stride_x;
  double dilation_x;
  double group_inputs;
  double group_outputs;
  double groups;
};

double element_bytes(const XnnValue& weight) {
  if (weight.datatype == "fp32" || weight.datatype == "pfp32") return 4;
  if (weight.datatype == "fp16" || weight.datatype == "bf16") return 2;
  return weight.datatype.ends_with("int4") ? 0.5 : 1;
}

double packed_bytes(const XnnGraph& graph, const XnnNode& node, MemoryRole memory_role,
                    std::span<const Weight> stored) {
  const XnnValue& weight = graph.values[node.inputs[1]];
  const double element = element_bytes(weight);
  const bool is_quantized = element < 2;
  // Each output channel has a bias, and if it is quantized a scale and a sum of its weights too.
  const double channel_extra = is_quantized ? 12 : 4;

  double taps = 1;
  double groups = 1;
  double inputs = last_size(graph.values[node.inputs.front()]);
  double outputs = last_size(graph.values[node.outputs.front()]);
  if (memory_role == MemoryRole::kBatchedProduct) {
    for (std::size_t axis = 0; axis + 2 < weight.shape.size(); ++axis) groups *= size_at(weight.shape, axis);
  } else if (memory_role != MemoryRole::kFullyConnected) {
    const SlidingWindow window(node.settings);
    if (memory_role == MemoryRole::kConvolution && window.has_depthwise_kernel()) {
      constexpr std::array<double, 4> kTapsOfKernels = {3, 4, 9, 25};
      constexpr double kChannelTile = 16;
      return rounded_up(window.groups, kChannelTile) *
             (*std::ranges::lower_bound(kTapsOfKernels, window.taps()) * element + channel_extra);
    }
    taps = window.taps();
    groups = window.groups;
    inputs = window.group_inputs;
    outputs = window.group_outputs;
  }
  double channel = taps * (is_quantized ? rounded_up(inputs, 8) : inputs) * element + channel_extra;
  // Weights that are quantized by group also keep a bfloat16 scale for each group.
  if (weight.datatype == "qbint4" && weight.scales && outputs > 0) {
    const Weight& scales = stored[*weight.scales];
    channel += static_cast<double>(scales.bytes) / (scales.dtype == "float32" ? 2 : 1) / outputs;
  }
  const double channel_tile = is_quantized || outputs <= 8 ? 8 : 16;
  return groups * rounded_up(outputs, channel_tile) * channel;
}

/// The size of the node's indirection buffer. One buffer serves every image of a batch, so the batch size
/// does not count.
double indirection_bytes(const XnnNode& node, MemoryRole memory_role, const XnnValue& result) {
  const double rows = size_at(result.shape, 1);
  const double columns = size_at(result.shape, 2);
  // Bilinear resizing keeps four pointers and two float weights for each pixel of the result.
  if (memory_role == MemoryRole::kResize) return (4 * kPointerBytes + 8) * rows * columns;
  if (memory_role != MemoryRole::kConvolution && memory_role != MemoryRole::kTransposedConvolution &&
      memory_role != MemoryRole::kMaxPooling)
    return 0;
  const SlidingWindow window(node.settings);
  const bool is_depthwise = memory_role == MemoryRole::kConvolution && window.has_depthwise_kernel();
  if (memory_role == MemoryRole::kConvolution && (is_depthwise ? window.taps() == 1 : window.is_pointwise()))
    return 0;
  if (!is_depthwise && memory_role != MemoryRole::kMaxPooling)
    return kPointerBytes * window.taps() * rows * columns;
  // Neighbouring windows of a row share the pointers of the columns that they both cover.
  const double step = window.dilation_x == 1 ? std::min(window.stride_x, window.width) : window.width;
  return kPointerBytes * rows * window.height * (window.width + (columns - 1) * step);
}

/// Follows a graph's nodes in order, and collects the blocks of memory that its inner values need.
class BlockFinder {
 public:
  explicit BlockFinder(const XnnGraph& graph) : graph_(graph), values_(graph.values.size()) {
    for (const XnnNode& node : graph.nodes) {
      for (const std::uint32_t input : node.inputs) ++values_[input].readers;
    }
  }

  void add_node(std::size_t position, MemoryRole memory_role) {
    const XnnNode& node = graph_.nodes[position];
    for (const std::uint32_t input : node.inputs) {
      if (const auto block = values_[input].block) blocks[*block].last = position;
    }
    for (const std::uint32_t output : node.outputs) {
      const XnnValue& result = graph_.values[output];
      const std::optional<std::size_t> fused =
          memory_role == MemoryRole::kClamp ? block_of_fused(node) : std::nullopt;
      ValueUse& use = values_[output];
      use.takes_clamp = (packs_weights(memory_role) && memory_role != MemoryRole::kBatchedProduct) ||
                        memory_role == MemoryRole::kMaxPooling;
      if (result.is_input || result.is_output) {
        // If a fused Clamp computes a result of the graph, its producer writes straight into the caller's
        // tensor and needs no block.
        if (fused) blocks[*fused].bytes = 0;
        continue;
      }
      use.block = fused;
      if (!fused && (memory_role == MemoryRole::kInPlace || memory_role == MemoryRole::kClamp) &&
          use.readers == 1)
        use.block = reusable_block(node, result);
      if (use.block) continue;
      use.block = blocks.size();
      blocks.push_back({result.bytes, position, position});
    }
  }

  std::vector<WorkspaceBlock> blocks;

 private:
  struct ValueUse {
    std::size_t readers = 0;
    /// Null for a constant, and for an input or output of the graph.
    std::optional<std::size_t> block;
    /// The kernel that computes it can clamp it too.
    bool takes_clamp = false;
  };

  /// The block of a Clamp's input, if XNNPACK fuses the Clamp into that input's producer.
  [[nodiscard]] std::optional<std::size_t> block_of_fused(const XnnNode& clamp) const {
    const ValueUse& input = values_[clamp.inputs.front()];
    return input.readers == 1 && input.takes_clamp ? input.block : std::nullopt;
  }

  [[nodiscard]] std::optional<std::size_t> reusable_block(const XnnNode& node, const XnnValue& result) const {
    for (const std::uint32_t input : node.inputs) {
      const ValueUse& use = values_[input];
      if (use.block && use.readers == 1 && graph_.values[input].bytes == result.bytes) return use.block;
    }
    return std::nullopt;
  }

  const XnnGraph& graph_;
  std::vector<ValueUse> values_;
};

}  // namespace

std::optional<DelegateHeap> heap_of(const Delegate& delegate, std::span<const Weight> weights) {
  if (!delegate.xnnpack) return std::nullopt;
  // XNNPACK's own structures. Both figures were fitted to measured heaps.
  constexpr std::uint64_t kBytesPerPartition = 1000;
  constexpr std::uint64_t kBytesPerNode = 1700;
  const XnnGraph& graph = *delegate.xnnpack;
  DelegateHeap heap{
      .nodes = std::vector<NodeHeap>(graph.nodes.size()),
      .runtime_bytes = kBytesPerPartition + kBytesPerNode * graph.nodes.size(),
      .is_complete = std::ranges::count(graph.values, XnnValue().datatype, &XnnValue::datatype) == 0};
  BlockFinder finder(graph);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const XnnNode& node = graph.nodes[i];
    if (node.type.empty()) {
      heap.is_complete = false;
      continue;
    }
    const MemoryRole memory_role = memory_role_of(node);
    finder.add_node(i, memory_role);
    heap.nodes[i].indirection_bytes =
        whole_bytes(indirection_bytes(node, memory_role, graph.values[node.outputs.front()]));
    if (!packs_weights(memory_role) || node.inputs.size() < 2) continue;
    const std::uint64_t packed = whole_bytes(packed_bytes(graph, node, memory_role, weights));
    if (graph.values[node.inputs[1]].is_constant()) {
      heap.nodes[i].weight_bytes = packed;
    } else {
      // An operand that is computed is packed on every run, into the workspace.
      finder.blocks.push_back({packed, i, i});
    }
  }
  heap.workspace_bytes = workspace_size(std::move(finder.blocks));
  return heap;
}

}  // namespace etinspect::xnnpack
