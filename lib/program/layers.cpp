#include "program/layers.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "backends/xnnpack/kernel_types.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "link/symbols.h"
#include "ops/cost.h"
#include "ops/operators.h"
#include "ops/vulkan_operators.h"

namespace etinspect {
namespace {

std::string kind_of_operator(std::string_view op) {
  if (family_of(op) == Family::kConvolution) return "convolution";
  std::string_view name = common_name(op);
  consume(name, "quantized_");
  return std::string(name);
}

std::string kind_of_xnnpack_node(const XnnNode& node) {
  if (node.type == "FullyConnected") return "linear";
  if (node.type == "BatchMatrixMultiply") return "bmm";
  const std::string_view op = before(xnnpack::type_of(node).ops, " ");
  return op.empty() ? std::string(node.type) : kind_of_operator(op);
}

bool is_layer(const Layer& candidate) { return candidate.macs > 0U || candidate.kind == "embedding"; }

/// The layers of one blob, each with the position of its node, and a count of all its nodes by kind.
struct BlobLayers {
  std::vector<std::pair<std::size_t, Layer>> layers;
  std::map<std::string, std::size_t> kinds;
};

class LayerFinder {
 public:
  LayerFinder(const Program& program, const ProgramMethod& method, const EtRecord* record)
      : program_(program), method_(method), symbols_(record, &program) {}

  MethodLayers find() {
    for (const auto& [id, instruction] : method_.plan.instructions) {
      if (instruction.kind == InstructionKind::kKernel) add_kernel(id, instruction);
      if (instruction.delegate) add_delegate_call(id, *instruction.delegate);
      if (found_.layers.size() > limits::kLayers)
        fail("{}: has more than {} layers", program_.name, limits::kLayers);
    }
    return std::move(found_);
  }

 private:
  /// A weight, or what kernels made from weights alone, such as its transpose.
  [[nodiscard]] bool is_constant(SlotId id) const {
    const TensorSlot& tensor = *method_.plan.tensor(id);
    return (tensor.weight && !tensor.place) || made_from_weights_.contains(id);
  }

  void add_kernel(InstructionId id, const Instruction& kernel) {
    const KernelTensors tensors = method_.plan.tensors_of_kernel(kernel);
    if (!tensors.read.empty() && is_constant(tensors.read.front()) && is_weight_preparation(kernel.op))
      made_from_weights_.insert(tensors.written.begin(), tensors.written.end());
    Layer layer{
        .op = kernel.op, .kind = kind_of_operator(kernel.op), .macs = cost_of(method_.plan, kernel).macs};
    if (!is_inserted_op(kernel.op) && family_of(kernel.op) != Family::kTranspose)
      ++found_.places[layer.kind].kernels;
    if (!is_layer(layer)) return;
    layer.module = symbols_.of_instruction(method_.name, id).module;
    const std::string_view name = base_op(kernel.op);
    // The weight's position among the tensor arguments. `addmm` and `baddbmm` take their bias first.
    const std::size_t position = layer.kind == "embedding" ? 0 : name == "addmm" || name == "baddbmm" ? 2 : 1;
    if (position < tensors.read.size() && (always_has_weight(layer) || is_constant(tensors.read[position]))) {
      const TensorSlot& weight = *method_.plan.tensor(tensors.read[position]);
      layer.dtype = info(weight.type.dtype).name;
      layer.shape = weight.type.fixed_sizes();
      layer.bytes = weight.bytes;
    }
    found_.layers.push_back(std::move(layer));
  }

  static bool is_weight_preparation(std::string_view op) {
    const Family family = family_of(op);
    return family == Family::kTranspose || family == Family::kReshape || family == Family::kCopy ||
           family == Family::kDequantize;
  }

  /// Whether this kind of layer has a weight even if that is not a known constant. The weight may have passed
  /// through a delegate, where it cannot be followed.
  static bool always_has_weight(const Layer& layer) {
    return layer.kind == "convolution" || layer.kind == "linear" || layer.kind == "embedding";
  }

  void add_delegate_call(InstructionId id, const Delegate& delegate) {
    const auto [entry, is_new] = blobs_.try_emplace(&delegate);
    if (is_new) entry->second = read_blob(delegate);
    const BlobLayers& blob = entry->second;
    for (const auto& [kind, count] : blob.kinds) found_.places[kind].delegated += count;
    for (const auto& [node, layer] : blob.layers) {
      found_.layers.push_back(layer);
      found_.layers.back().module = symbols_.of_blob_node(method_.name, id, node).module;
    }
  }

  [[nodiscard]] BlobLayers read_blob(const Delegate& delegate) const {
    BlobLayers blob;
    const std::size_t nodes = delegate.xnnpack  ? delegate.xnnpack->nodes.size()
                              : delegate.vulkan ? delegate.vulkan->size()
                                                : 0;
    for (std::size_t node = 0; node < nodes; ++node) {
      Layer layer = delegate.xnnpack ? xnnpack_layer(*delegate.xnnpack, delegate.xnnpack->nodes[node])
                                     : vulkan_layer((*delegate.vulkan)[node]);
      layer.backend = delegate.backend;
      layer.macs = cost_of(delegate, node, false).macs;
      ++blob.kinds[layer.kind];
      if (is_layer(layer)) blob.layers.emplace_back(node, std::move(layer));
    }
    return blob;
  }

  [[nodiscard]] Layer xnnpack_layer(const XnnGraph& graph, const XnnNode& node) const {
    Layer layer{fmt::format("XNNPACK {}", node.type), kind_of_xnnpack_node(node)};
    if (node.inputs.size() < 2) return layer;
    const XnnValue& weight = graph.values[node.inputs[1]];
    if (weight.weight) {
      layer.dtype = program_.weights[*weight.weight].dtype;
    } else if (always_has_weight(layer) && (weight.datatype == "fp32" || weight.datatype == "fp16")) {
      layer.dtype = weight.datatype == "fp32" ? "float32" : "float16";
    } else {
      return layer;
    }
    layer.shape = weight.shape;
    layer.bytes = weight.bytes;
    return layer;
  }

  [[nodiscard]] Layer vulkan_layer(const VulkanOperator& compiled) const {
    Layer layer{compiled.name, kind_of_operator(node_op_of_vulkan(compiled.name))};
    if (compiled.weights.empty()) return layer;
    // Take the largest constant as the weight. The others are its bias and its scales.
    const WeightId largest =
        std::ranges::max(compiled.weights, {}, [&](WeightId id) { return program_.weights[id].bytes; });
    const Weight& weight = program_.weights[largest];
    layer.dtype = weight.dtype;
    layer.shape = weight.shape;
    layer.bytes = weight.bytes;
    return layer;
  }

  const Program& program_;
  const ProgramMethod& method_;
  Symbols symbols_;
  std::unordered_set<SlotId> made_from_weights_;
  std::unordered_map<const Delegate*, BlobLayers> blobs_;
  MethodLayers found_;
};

}  // namespace

std::uint64_t MethodLayers::float_macs() const {
  return sum_of(layers, [](const Layer& layer) {
    return layer.dtype && contains(*layer.dtype, "float") ? layer.macs.value_or(0) : 0;
  });
}

MethodLayers layers_of(const Program& program, const ProgramMethod& method, const EtRecord* record) {
  return LayerFinder(program, method, record).find();
}

}  // namespace etinspect
