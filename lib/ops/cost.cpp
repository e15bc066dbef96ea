#include "ops/cost.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "base/lists.h"
#include "base/numbers.h"
#include "base/text.h"
#include "ops/einsum.h"
#include "ops/operators.h"
#include "ops/vulkan_operators.h"

namespace etinspect {
namespace {

// Costs are computed in doubles, which are exact far beyond any real model and cannot overflow. NaN means
// unknown, and propagates through the arithmetic.

struct Operand {
  std::vector<double> sizes;
  double bytes = kNan;

  [[nodiscard]] double elements() const {
    return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
  }
  [[nodiscard]] double size(std::size_t axis) const { return axis < sizes.size() ? sizes[axis] : kNan; }
  [[nodiscard]] double last_size() const { return size(sizes.size() - 1); }
};

/// One call of a kernel, as either a .pte or an ETRecord describes it.
struct Call {
  std::string_view op;
  /// Its tensors, in the order of its signature.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  /// The bytes of its inputs, with a tensor that is passed twice counted once.
  double input_bytes = 0;
  /// The one flag that changes the count: a convolution's `transposed`, or attention's `is_seq_at_dim_2`.
  bool is_transposed = false;
  bool is_dynamic = false;
  /// Of an einsum.
  std::string equation;

  [[nodiscard]] Operand input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : Operand{{kNan}};
  }
  [[nodiscard]] Operand output() const { return outputs.empty() ? Operand{{kNan}} : outputs.front(); }
};

std::optional<std::uint64_t> known_count(double figure) {
  constexpr double kMost = 0x1p62;
  return figure >= 0 && figure < kMost ? std::optional(static_cast<std::uint64_t>(figure)) : std::nullopt;
}

/// The elements in one slice of `tensor` along an axis of length `size`: 27 for an [8, 3, 3, 3] weight and
/// its 8 output channels.
double elements_per(const Operand& tensor, double size) { return size == 0 ? 0 : tensor.elements() / size; }

bool is_cadence_convolution(std::string_view op) {
  return op.starts_with("cadence.") && contains(base_op(op), "conv");
}

/// Cadence stores weights in many layouts, and names a depthwise convolution like a plain one, so the
/// weight's axes cannot be relied on. In every layout, though, the bias has one element per output channel.
/// So each output element takes (weight elements / bias elements) MACs.
double cadence_convolution_macs(const Call& call) {
  const Operand image = call.input(0);
  const Operand weight = call.input(1);
  if (!contains(call.op, "transposed"))
    return call.output().elements() * elements_per(weight, call.input(2).elements());
  // A transposed convolution's input channels are the weight's second axis, or in channels-last layout its
  // last.
  const bool has_channels_first = image.size(1) == weight.size(1);
  return image.elements() * elements_per(weight, has_channels_first ? image.size(1) : image.last_size());
}

double convolution_macs(const Call& call) {
  if (is_cadence_convolution(call.op)) return cadence_convolution_macs(call);
  const Operand weight = call.input(1);
  std::string_view name = base_op(call.op);
  consume(name, "quantized_");
  // Cortex-M keeps weights as [out, height, width, in], and depthwise ones as [1, height, width, out].
  if (name.starts_with("depthwise_"))
    return call.output().elements() * elements_per(weight, weight.last_size());
  if (name.starts_with("transpose_"))
    return call.input(0).elements() * elements_per(weight, weight.last_size());
  const bool is_transposed = call.is_transposed || name.starts_with("conv_transpose");
  return (is_transposed ? call.input(0) : call.output()).elements() * elements_per(weight, weight.size(0));
}

double matrix_macs(const Call& call) {
  const std::string_view name = base_op(call.op);
  if (name == "einsum") return einsum_macs(call.equation, mapped(call.inputs, &Operand::sizes));
  const bool starts_with_bias = name == "addmm" || name == "baddbmm";
  return call.output().elements() * call.input(starts_with_bias ? 1 : 0).last_size();
}

bool attends_to_cache(std::string_view op) {
  return family_of(op) == Family::kAttention && !op.starts_with("aten.");
}

/// Attention is two matrix products. Each query element takes one MAC per key position, and each result
/// element takes one per value position.
double attention_macs(const Call& call) {
  const Operand keys = call.input(base_op(call.op) == "sdpa_with_kv_cache" ? 3 : 1);
  const bool has_heads_first = !attends_to_cache(call.op) || call.is_transposed;
  const double positions = keys.size(has_heads_first ? keys.sizes.size() - 2 : 1);
  return (call.input(0).elements() + call.output().elements()) * positions;
}

/// Cortex-M and Cadence have a convolution for each layout, and the table of operators does not list them
/// all.
Family cost_family(std::string_view op) {
  return is_cadence_convolution(op) ? Family::kConvolution : family_of(before(base_op(op), "_nhwc"));
}

double macs_of(const Call& call) {
  switch (cost_family(call.op)) {
    case Family::kConvolution: return convolution_macs(call);
    case Family::kMatrix: return matrix_macs(call);
    case Family::kAttention: return attention_macs(call);
    case Family::kUnknown: break;
    default: return 0;
  }
  // Every operator of ExecuTorch's own libraries that has MACs is in the table of operators, except
  // `convolution_backward`. So an unlisted one from those libraries has 0 MACs, and any other's are unknown.
  constexpr auto kOwnLibraries = std::to_array<std::string_view>(
      {"aten", "executorch_prim", "dim_order_ops", "quantized_decomposed", "_operator"});
  const bool is_own = std::ranges::count(kOwnLibraries, before(call.op, ".")) > 0;
  return is_own && base_op(call.op) != "convolution_backward" ? 0 : kNan;
}

double total_bytes(std::span<const Operand> operands) { return sum_of(operands, &Operand::bytes); }

double bytes_moved(const Call& call) {
  const double written = total_bytes(call.outputs);
  const std::string_view name = base_op(call.op);
  if (name == "et_view") return 0;
  // These read the new values and write them into a cache; the rest of it stays as it is.
  if (name == "update_cache" || name == "update_cache_with_indices") return 2 * call.input(0).bytes;
  if (name == "index_put_" || name == "et_copy_index") return 2 * call.input(call.inputs.size() - 1).bytes;
  if (name == "copy_" || name == "copy") return call.input(1).bytes + written;
  switch (cost_family(call.op)) {
    case Family::kBookkeeping: return 0;
    case Family::kFill: return written;
    case Family::kSlice: return 2 * written;
    case Family::kGather: {
      // A gather reads only the rows that it picks. A quantized embedding table's rows are smaller than the
      // result's.
      const Operand table = call.input(0);
      const double picked =
          common_name(call.op) == "embedding"
              ? elements_per(call.output(), call.output().last_size()) * table.bytes / table.size(0)
              : written;
      const bool is_quantized = common_name(call.op) == "embedding" && call.inputs.size() > 2;
      return std::min(picked, table.bytes) +
             (is_quantized ? call.inputs.back().bytes : call.input_bytes - table.bytes) + written;
    }
    default: return call.input_bytes + written;
  }
}

Cost cost_of_call(const Call& call) {
  return {known_count(macs_of(call)), known_count(bytes_moved(call)),
          call.is_dynamic || attends_to_cache(call.op)};
}

Operand operand_of(const TensorType& type) {
  Operand operand;
  for (const Dimension& dimension : type.shape) {
    const auto* size = std::get_if<std::int64_t>(&dimension);
    const std::size_t axis = operand.sizes.size();
    operand.sizes.push_back(size != nullptr             ? static_cast<double>(*size)
                            : axis < type.bounds.size() ? static_cast<double>(type.bounds[axis])
                                                        : kNan);
  }
  if (type.dtype != DType::kUnknown)
    operand.bytes = operand.elements() * static_cast<double>(info(type.dtype).bytes);
  return operand;
}

Operand operand_of(const XnnValue& value) {
  if (value.datatype == XnnValue().datatype) return {{kNan}};
  return {{value.shape.begin(), value.shape.end()}, static_cast<double>(value.bytes)};
}

/// Adds the tensors `ids` as inputs. `operand` describes one.
template <typename Id, typename Describe>
void add_inputs(Call& call, const std::vector<Id>& ids, Describe operand) {
  std::set<Id> seen;
  for (const Id id : ids) {
    call.inputs.push_back(operand(id));
    if (seen.insert(id).second) call.input_bytes += call.inputs.back().bytes;
  }
}

bool is_set(const Plan& plan, const Instruction& instruction, std::size_t argument) {
  const bool* flag = argument < instruction.arguments.size()
                         ? std::get_if<bool>(&plan.values[instruction.arguments[argument]])
                         : nullptr;
  return flag != nullptr && *flag;
}

Cost kernel_cost(const Plan& plan, const Instruction& instruction) {
  Call call{.op = instruction.op, .is_dynamic = has_dynamic_size(plan, instruction)};
  const auto operand = [&](SlotId id) { return operand_of(plan.tensor(id)->type); };
  const KernelTensors tensors = plan.tensors_of_kernel(instruction);
  add_inputs(call, tensors.read, operand);
  std::ranges::transform(tensors.written, std::back_inserter(call.outputs), operand);
  const std::string_view name = base_op(call.op);
  call.is_transposed = (name == "convolution" && is_set(plan, instruction, 6)) ||
                       (name == "custom_quantized_sdpa" && is_set(plan, instruction, 14));
  return cost_of_call(call);
}

Cost delegate_cost(const Plan& plan, const Instruction& instruction) {
  const bool is_bound = has_dynamic_size(plan, instruction);
  const Delegate* delegate = instruction.delegate.get();
  if (delegate == nullptr || (!delegate->xnnpack && !delegate->vulkan)) return {.is_bound = is_bound};
  const std::size_t nodes = delegate->xnnpack ? delegate->xnnpack->nodes.size() : delegate->vulkan->size();
  Cost sum = kNoCost;
  for (std::size_t node = 0; node < nodes; ++node) sum += cost_of(*delegate, node, is_bound);
  return sum;
}

Cost vulkan_cost(const VulkanOperator& compiled, bool is_bound) {
  const std::string op = node_op_of_vulkan(compiled.name);
  Call call{.op = op, .is_transposed = compiled.is_transposed, .is_dynamic = is_bound};
  for (const TensorType& input : compiled.inputs) call.inputs.push_back(operand_of(input));
  call.input_bytes = total_bytes(call.inputs);
  if (compiled.result) call.outputs.push_back(operand_of(*compiled.result));
  // A quantized convolution's weight is packed into a padded matrix, whose shape does not give the cost.
  if (family_of(op) == Family::kConvolution && call.input(1).sizes.size() < 3) return {.is_bound = is_bound};
  return cost_of_call(call);
}

double xnnpack_macs(const Call& call) {
  const Operand weight = call.input(1);
  const auto pixels = [](const Operand& image) { return elements_per(image, image.last_size()); };
  if (call.op == "Conv2d" || call.op == "DepthwiseConv2d") return pixels(call.output()) * weight.elements();
  if (call.op == "ConvTranspose2d") return pixels(call.input(0)) * weight.elements();
  if (call.op == "FullyConnected" || call.op == "BatchMatrixMultiply")
    return call.output().elements() * call.input(0).last_size();
  if (call.op == "ScaledDotProductAttention")
    return (call.input(0).elements() + call.output().elements()) * weight.size(weight.sizes.size() - 2);
  return 0;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  const auto add = [](std::optional<std::uint64_t> a, std::optional<std::uint64_t> b) {
    return a && b ? known_count(static_cast<double>(*a + *b)) : std::nullopt;
  };
  return *this = {add(macs, other.macs), add(bytes, other.bytes), is_bound || other.is_bound};
}

Cost cost_of(const Plan& plan, const Instruction& instruction) {
  switch (instruction.kind) {
    case InstructionKind::kKernel: return instruction.op.empty() ? Cost{} : kernel_cost(plan, instruction);
    case InstructionKind::kDelegate: return delegate_cost(plan, instruction);
    case InstructionKind::kUnknown: return {};
    default: return kNoCost;
  }
}

Cost cost_of(const XnnGraph& graph, const XnnNode& node, bool is_bound) {
  if (node.type.empty()) return {.is_bound = is_bound};
  Call call{.op = node.type};
  add_inputs(call, node.inputs, [&](std::uint32_t id) { return operand_of(graph.values[id]); });
  for (const std::uint32_t id : node.outputs) call.outputs.push_back(operand_of(graph.values[id]));
  const double written = total_bytes(call.outputs);
  const double read = node.type == "StaticSlice" ? written : call.input_bytes;
  return {known_count(xnnpack_macs(call)), known_count(read + written), is_bound};
}

Cost cost_of(const Delegate& delegate, std::size_t node, bool is_bound) {
  if (delegate.xnnpack) return cost_of(*delegate.xnnpack, delegate.xnnpack->nodes[node], is_bound);
  return delegate.vulkan ? vulkan_cost((*delegate.vulkan)[node], is_bound) : Cost();
}

bool has_dynamic_size(const Plan& plan, const Instruction& instruction) {
  return std::ranges::any_of(plan.tensors_in(instruction.arguments),
                             [&](SlotId id) { return plan.tensor(id)->is_dynamic; });
}

Cost cost_of(const Graph& graph, const Node& node, const SymbolValues& symbols) {
  Call call{.op = node.op};
  const auto tensors = [&](std::vector<ValueId> ids) {
    std::erase_if(ids, [&](ValueId id) { return !graph.values[id].type; });
    return ids;
  };
  const auto operand = [&](ValueId id) {
    const TensorType type = symbols.applied_to(graph.values[id].type.value_or(TensorType()));
    call.is_dynamic |= type.fixed_sizes().size() < type.shape.size();
    return operand_of(type);
  };
  add_inputs(call, tensors(node.inputs), operand);
  std::ranges::transform(tensors(node.outputs), std::back_inserter(call.outputs), operand);
  for (const std::string_view flag : {"transposed", "is_seq_at_dim_2"})
    call.is_transposed |= !node.scalar(flag).empty() && node.scalar(flag).front() != 0;
  // A path gives three or more operands another order than from left to right.
  if (node.scalar("path").empty() || call.inputs.size() < 3) {
    for (const double code : node.scalar("equation"))
      call.equation += code > 0 && code < 127 ? static_cast<char>(code) : '?';
  }
  return cost_of_call(call);
}

}  // namespace etinspect
