// A blob's node keeps the debug handle of one graph node, but may compute several:
//
//   graph   convolution -> batch norm -> relu -> quantize
//   blob    Conv2d, with the norm folded into its weights, a clamp, and an int8 result
//
// Its result is the value of the last of them, here the relu's. The blob is walked in order, so that what is
// known of a node's inputs can settle which graph node it is, and whether its result is NHWC.
#include "numerics/taps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "backends/xnnpack/kernel_types.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/place/join.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// The name that the recorder gives each tap's tensor in the program.
constexpr std::string_view kTapName = "etinspect.tap";

constexpr std::size_t kImageRank = 4;

/// How a blob's tensor differs from the author's.
struct Arrangement {
  bool is_nhwc = false;
  /// XNNPACK convolves only images, so a sequence gets a width of 1.
  bool has_extra_width = false;

  [[nodiscard]] Sizes undo(Sizes dimensions) const {
    if (dimensions.size() != kImageRank) return dimensions;
    if (is_nhwc) dimensions = {dimensions[0], dimensions[3], dimensions[1], dimensions[2]};
    if (has_extra_width) dimensions.pop_back();
    return dimensions;
  }
};

/// The arrangement that turns `shape` into that of `value`. Where both orders do, `is_nhwc` decides.
std::optional<Arrangement> arrangement_of(const Value& value, const Sizes& shape, bool is_nhwc) {
  if (!value.type) return std::nullopt;
  const bool has_extra_width = shape.size() == kImageRank && value.type->shape.size() == kImageRank - 1;
  for (const bool order : {is_nhwc, !is_nhwc}) {
    if (has_extra_width && Arrangement{order}.undo(shape).back() != 1) continue;
    const Arrangement arrangement{order && shape.size() == kImageRank, has_extra_width};
    if (value.type->admits({value.type->dtype, arrangement.undo(shape)})) return arrangement;
  }
  return std::nullopt;
}

/// Whether an export pass inserted `node`, to change between NCHW and NHWC or to wrap a 1-D convolution.
bool is_inserted_move(const XnnNode& node) {
  return !node.handle && lists("StaticTranspose StaticReshape", node.type);
}

bool takes_nhwc(const XnnNode& node) {
  return lists(
      "Conv2d DepthwiseConv2d ConvTranspose2d AvgPooling2d MaxPooling2d ArgMaxPooling2d GlobalAvgPooling2d "
      "StaticResizeBilinear2D",
      node.type);
}

bool can_compute(const XnnNode& blob_node, const Node& node) {
  if (node.outputs.empty() || is_quantization(node)) return false;
  if (blob_node.type == "StaticReshape" && base_op(node.op) == "expand_copy") return true;
  if (!blob_node.handle && blob_node.type == "DepthwiseConv2d")
    return family_of(node.op) == Family::kBatchNorm;
  if (!blob_node.handle && blob_node.type == "FullyConnected") return family_of(node.op) == Family::kMatrix;
  return &xnnpack::type_of(blob_node) == &xnnpack::type_of(node);
}

/// What is known of one of a blob's values.
struct BlobValue {
  /// The graph's value that it holds, perhaps quantized.
  std::optional<ValueId> value;
  Link link = Link::kExact;
  Arrangement arrangement;
  /// The position of the node that wrote it, and of the one that computed it before any move or conversion.
  std::size_t writer = 0;
  std::optional<std::size_t> computer;
  /// The graph nodes that the node at `computer` stands for.
  std::vector<const Node*> fused;
};

class BlobWalk {
 public:
  BlobWalk(const XnnGraph& blob, const Block& block, const Row& call)
      : blob_(blob),
        graph_(block.symbols == nullptr ? nullptr : &block.symbols->graph),
        values_(blob.values.size()),
        readers_(blob.values.size()) {
    for (const XnnNode& node : blob.nodes) {
      for (const std::uint32_t input : node.inputs) readers_[input].push_back(&node);
    }
    if (graph_ == nullptr) return;
    for (const Node* node : call.location.nodes) {
      if (is_constant(*graph_, *node)) continue;
      partition_.insert(node);
      if (node->handle) by_handle_[*node->handle].push_back(node);
      if (family_of(node->op) == Family::kQuantize && node->quantization) quantizers_.push_back(node);
    }
    for (const std::size_t child : call.children) {
      const Row& kernel = block.rows[child];
      if (!kernel.blob_nodes.empty()) timed_as_.try_emplace(kernel.blob_nodes.front(), &kernel.location);
    }
  }

  std::vector<BlobValue> walk(const std::vector<LinkedValue>& arguments) {
    for (std::size_t i = 0; i < blob_.values.size(); ++i) {
      const XnnValue& value = blob_.values[i];
      if (!value.is_input || value.argument.value_or(0) >= arguments.size()) continue;
      const LinkedValue& input = arguments[value.argument.value_or(0)];
      const TensorLayout& layout = input.layout;
      values_[i].value = input.value;
      values_[i].arrangement.is_nhwc = layout.sizes.size() == kImageRank &&
                                       layout.strides.size() == kImageRank &&
                                       layout.strides != contiguous_strides(layout.sizes);
    }
    for (std::size_t position = 0; position < blob_.nodes.size(); ++position) {
      if (!blob_.nodes[position].type.empty()) visit(position);
    }
    return std::move(values_);
  }

 private:
  void visit(std::size_t position) {
    const XnnNode& node = blob_.nodes[position];
    const XnnValue& output = blob_.values[node.outputs.front()];
    BlobValue result{.computer = position};
    bool changes_order = node.type == "StaticTranspose" && !node.handle;
    if (is_inserted_move(node) || (node.type == "Convert" && !output.quantization)) {
      result = values_[node.inputs.front()];
    } else if (node.type == "Convert") {
      result.value = find_quantized(node);
    } else if (const Node* main = find_node(position)) {
      // The author's `to(memory_format=...)` is a transpose too. A `permute` keeps the order that it is
      // given.
      changes_order = node.type == "StaticTranspose" && family_of(main->op) != Family::kTranspose;
      result.link = node.handle ? Link::kExact : Link::kInferred;
      result.fused = {main};
      result.value = follow_fusions(node, result.fused);
    }
    const bool reads_nhwc = std::ranges::any_of(
        node.inputs, [&](std::uint32_t input) { return values_[input].arrangement.is_nhwc; });
    result.arrangement = {output.shape.size() == kImageRank &&
                          (takes_nhwc(node) || reads_nhwc != changes_order)};
    if (result.value) {
      const auto fitting =
          arrangement_of(graph_->values[*result.value], output.shape, result.arrangement.is_nhwc);
      if (fitting) result.arrangement = *fitting;
      if (!fitting) result.value.reset();
    }
    result.writer = position;
    values_[node.outputs.front()] = std::move(result);
  }

  /// The result of the quantize node that a Convert stands for.
  [[nodiscard]] std::optional<ValueId> find_quantized(const XnnNode& convert) const {
    const XnnValue& output = blob_.values[convert.outputs.front()];
    const Quantization wanted = output.quantization.value_or(Quantization{});
    const std::vector<const Node*> found = filtered(quantizers_, [&](const Node* node) {
      const Quantization own = node->quantization.value_or(Quantization{});
      return static_cast<float>(own.scale) == static_cast<float>(wanted.scale) &&
             own.zero_point == wanted.zero_point && has_count_of(*node, output) && may_read(convert, *node);
    });
    const auto source = [&](const Node* node) { return before_quantization(*graph_, node->outputs.front()); };
    const auto repeats_first = [&](const Node* node) { return source(node) == source(found.front()); };
    if (found.empty() || !std::ranges::all_of(found, repeats_first)) return std::nullopt;
    return found.front()->outputs.front();
  }

  /// The graph node that the blob's node at `position` computes; null unless exactly one fits. The debug
  /// handle alone is not enough: the pieces of a decomposed operator share one, and some exports leave a
  /// Linear or a batch norm without any.
  const Node* find_node(std::size_t position) {
    const XnnNode& node = blob_.nodes[position];
    const XnnValue& output = blob_.values[node.outputs.front()];
    std::vector<const Node*> found =
        node.handle ? by_handle_[*node.handle] : std::vector(partition_.begin(), partition_.end());
    std::erase_if(found, [&](const Node* each) {
      return taken_.contains(each) || !can_compute(node, *each) || !has_count_of(*each, output);
    });
    const auto narrow = [&](const auto& test) {
      if (auto kept = filtered(found, test); !kept.empty()) found = std::move(kept);
    };
    narrow([&](const Node* each) { return may_read(node, *each); });
    narrow([&](const Node* each) {
      return arrangement_of(graph_->values[each->outputs.front()], output.shape, false).has_value();
    });
    if (const auto timed = timed_as_.find(position); timed != timed_as_.end())
      narrow([&](const Node* each) { return std::ranges::count(timed->second->nodes, each) > 0; });
    return found.size() == 1 ? *taken_.insert(found.front()).first : nullptr;
  }

  /// Whether the node's result can have the same element count as `output`.
  [[nodiscard]] static bool has_count_of(const Node& node, const XnnValue& output) {
    return node.type && node.type->admits_count_of(output.shape);
  }

  /// False if the blob's node is known to read a value that the graph's does not.
  [[nodiscard]] bool may_read(const XnnNode& blob_node, const Node& node) const {
    return std::ranges::all_of(blob_node.inputs, [&](std::uint32_t input) {
      const std::optional<ValueId> known = values_[input].value;
      return !known || std::ranges::any_of(node.inputs, [&](ValueId read) {
        return before_views(read) == before_views(*known);
      });
    });
  }

  /// Follows `value` back through quantization, clones and views. A blob leaves out clones, which is what
  /// dropout becomes, and the views around a matrix product.
  [[nodiscard]] ValueId before_views(ValueId value) const {
    for (;;) {
      value = before_quantization(*graph_, value);
      const std::optional<NodeId> producer = graph_->values[value].producer;
      if (!producer || !may_vanish(graph_->nodes[*producer]) || graph_->nodes[*producer].inputs.empty())
        return value;
      value = graph_->nodes[*producer].inputs.front();
    }
  }

  /// Adds to `fused` the graph nodes that `node` absorbed, and returns the last one's value. Null if it has a
  /// clamp that the graph does not explain.
  std::optional<ValueId> follow_fusions(const XnnNode& node, std::vector<const Node*>& fused) const {
    const auto value = [&] { return fused.back()->outputs.front(); };
    const auto absorb = [&](const auto& test) {
      for (const Node* reader = only_reader(value()); reader != nullptr;
           reader = only_reader(reader->outputs.front())) {
        if (test(*reader)) {
          fused.push_back(reader);
          return true;
        }
        // The export removes clones before it fuses.
        if (!may_vanish(*reader) || is_view(*reader)) break;
      }
      return false;
    };
    if (xnnpack::type_of(node).role == xnnpack::Role::kMatrix) {
      const Sizes& shape = blob_.values[node.outputs.front()].shape;
      absorb([&](const Node& reader) {
        return is_view(reader) && !arrangement_of(graph_->values[value()], shape, true);
      });
      absorb([&](const Node& reader) {
        return family_of(reader.op) == Family::kBatchNorm && !runs_separately(reader, node);
      });
    }
    const auto is_activation = [](const Node& reader) {
      return xnnpack::type_of(reader).role == xnnpack::Role::kClamp;
    };
    if (node.has_clamp && node.type != "Clamp" && !absorb(is_activation)) return std::nullopt;
    return value();
  }

  /// The only node that reads the value, if that is inside the partition; otherwise null.
  [[nodiscard]] const Node* only_reader(ValueId id) const {
    const Value& value = graph_->values[id];
    if (value.users.size() != 1 || value.is_graph_output) return nullptr;
    const Node* reader = &graph_->nodes[value.users.front()];
    return partition_.contains(reader) && !reader->outputs.empty() ? reader : nullptr;
  }

  /// Whether `norm` was not folded into `source`. It then follows `source` as a depthwise convolution.
  [[nodiscard]] bool runs_separately(const Node& norm, const XnnNode& source) const {
    for (const XnnNode* node = &source; !readers_[node->outputs.front()].empty();) {
      const XnnNode* reader = readers_[node->outputs.front()].front();
      if (reader <= node) break;
      if (!is_inserted_move(*reader) && reader->type != "Convert")
        return reader->type == "DepthwiseConv2d" && (!reader->handle || reader->handle == norm.handle);
      node = reader;
    }
    return false;
  }

  const XnnGraph& blob_;
  /// Null without an ETRecord, and then the partition has no nodes.
  const Graph* graph_;
  std::vector<BlobValue> values_;
  std::vector<std::vector<const XnnNode*>> readers_;
  std::set<const Node*> partition_;
  std::map<DebugHandle, std::vector<const Node*>> by_handle_;
  std::vector<const Node*> quantizers_;
  /// Where the linker placed the timed kernel of a blob's node, by the node's position.
  std::map<std::size_t, const Location*> timed_as_;
  std::set<const Node*> taken_;
};

void describe_tap(LinkedValue& tap, const XnnValue& stored, const BlobValue& known, const XnnNode& writer,
                  const Block& block) {
  tap.is_tap = true;
  tap.from_delegate = true;
  tap.quantization = stored.quantization;
  TensorLayout& layout = tap.layout;
  const Sizes strides = tap.tensor ? tap.tensor->layout().strides : contiguous_strides(layout.sizes);
  layout = {layout.dtype, known.arrangement.undo(layout.sizes), known.arrangement.undo(strides)};
  if (tap.tensor) tap.tensor = Tensor(layout, tap.tensor->storage());
  if (known.value) {
    tap.bind(block.symbols->graph, *known.value, known.link);
  } else {
    tap.location.op = "xnnpack." + std::string(writer.type);
  }
}

}  // namespace

std::size_t tap_count(const Plan& plan, const Instruction& call) {
  const auto is_tap = [&](SlotId id) {
    return plan.tensor(id) != nullptr && plan.tensor(id)->name == kTapName;
  };
  if (!call.delegate || !call.delegate->xnnpack) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(call.arguments, is_tap));
}

void name_taps(std::vector<LinkedValue>& arguments, std::size_t taps, const Block& block, const Row& call) {
  const std::optional<XnnGraph>& blob = call.planned->delegate->xnnpack;
  if (!blob) return;
  const std::vector<BlobValue> known = BlobWalk(*blob, block, call).walk(arguments);
  const std::size_t first_tap = arguments.size() - taps;
  // Each argument's sort key: 1 plus the position of the node that wrote it. Inputs keep 0 and stay in front.
  std::vector<std::size_t> steps(arguments.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    const XnnValue& stored = blob->values[i];
    const std::size_t position = stored.argument.value_or(0);
    if (!stored.is_output || position >= arguments.size() || blob->nodes.empty()) continue;
    LinkedValue& argument = arguments[position];
    if (position >= first_tap) describe_tap(argument, stored, known[i], blob->nodes[known[i].writer], block);
    argument.fused = known[i].fused;
    if (const auto computer = known[i].computer) argument.blob_node = &blob->nodes[*computer];
    steps[position] = known[i].writer + 1;
  }

  std::set<ValueId> returned;
  std::multimap<std::size_t, LinkedValue> in_order;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<ValueId> value = arguments[i].value;
    if (value && i < first_tap) returned.insert(*value);
    if (!value || i < first_tap || !returned.contains(*value))
      in_order.emplace(steps[i], std::move(arguments[i]));
  }
  arguments.clear();
  for (auto& [step, argument] : in_order) arguments.push_back(std::move(argument));
}

}  // namespace etinspect
