#include "advice/dataflow.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "backends/xnnpack/kernel_types.h"
#include "base/limits.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/runs/phases.h"

namespace etinspect::advice {
namespace {

using Origin = Dataflow::Tensor::Origin;

/// Real chains of transposes and views are a few steps long. The bound keeps a walk short in any file.
constexpr int kLongestRearrangement = 8;

/// Whether equal arguments always give an equal result. A custom operator may do anything. Conversions of
/// weights are left out too: a delegate folds them by itself, and folding them at export undoes quantization.
bool may_fold(std::string_view full_op, Family family) {
  const std::string_view op = base_op(full_op);
  const bool is_random = op.starts_with("rand") || contains(op, "dropout") || op.starts_with("bernoulli") ||
                         lists("normal uniform multinomial exponential empty _empty_dim_order", op);
  return lists("aten dim_order_ops executorch_prim", before(full_op, ".")) && !is_random &&
         family != Family::kQuantize && family != Family::kDequantize;
}

std::string_view op_of_blob_node(const XnnNode& node) {
  if (node.type == "FullyConnected") return "linear";
  if (node.type == "BatchMatrixMultiply") return "bmm";
  if (node.type == "Convert") return "quantize";
  return before(xnnpack::type_of(node).ops, " ");
}

Dataflow::Tensor tensor_in_blob(const XnnValue& value) {
  const std::string_view type = value.datatype;
  return {.origin = value.is_constant() ? Origin::kWeight : Origin::kComputed,
          .dtype = type == "fp32" || type == "pfp32" ? DType::kFloat32
                   : type == "fp16"                  ? DType::kFloat16
                   : type == "bf16"                  ? DType::kBfloat16
                                                     : DType::kInt8,
          .shape = value.shape,
          .is_dynamically_quantized = type == "qdint8" || type == "qpint8"};
}

/// The values that hold a size or an index that is worked out while the method runs.
std::vector<bool> varying_scalars(const ProgramMethod& method) {
  const Plan& plan = method.plan;
  std::vector<bool> varies(plan.values.size());
  const auto mark = [&](SlotId id) {
    varies[id] = plan.tensor(id) == nullptr && !std::holds_alternative<std::vector<SlotId>>(plan.values[id]);
  };
  std::ranges::for_each(method.inputs, mark);
  for (const auto& [id, instruction] : plan.instructions) {
    if (!instruction.arguments.empty() && instruction.kind != InstructionKind::kJump)
      mark(instruction.arguments.back());
  }
  return varies;
}

bool takes_varying_scalar(const Plan& plan, const Instruction& kernel, const std::vector<bool>& varies) {
  return std::ranges::any_of(kernel.arguments, [&](SlotId id) {
    const auto* list = std::get_if<std::vector<SlotId>>(&plan.values[id]);
    return list != nullptr ? std::ranges::any_of(*list, [&](SlotId member) { return varies[member]; })
                           : varies[id];
  });
}

}  // namespace

double Dataflow::Tensor::elements() const {
  double product = 1;
  for (const std::int64_t size : shape) product *= static_cast<double>(size);
  return product;
}

double Dataflow::Tensor::bytes() const { return elements() * static_cast<double>(info(dtype).bytes); }

Dataflow::Dataflow(const ProgramMethod& method) : tensors(method.plan.values.size()), plan_(&method.plan) {
  const Plan& plan = method.plan;
  for (SlotId id = 0; id < plan.values.size(); ++id) {
    if (const TensorSlot* slot = plan.tensor(id))
      tensors[id] = {.origin = slot->weight && !slot->place ? Origin::kWeight : Origin::kComputed,
                     .dtype = slot->type.dtype,
                     .shape = slot->type.fixed_sizes(),
                     .is_dynamic = slot->is_dynamic};
  }
  for (const SlotId id : plan.tensors_in(method.inputs)) tensors[id].origin = Origin::kInput;
  for (const SlotId id : plan.tensors_in(method.outputs)) tensors[id].is_result = true;
  const std::vector<bool> varies = varying_scalars(method);
  std::vector<bool> may_be_constant;
  for (const auto& [id, instruction] : plan.instructions) {
    first_steps_[id] = static_cast<StepId>(steps.size());
    if (instruction.kind == InstructionKind::kKernel) {
      KernelTensors used = plan.tensors_of_kernel(instruction);
      const std::string_view op = makes_alias(instruction.op) ? "view" : base_op(instruction.op);
      add_step({op, family_of(op), std::move(used.read), std::move(used.written), id, &instruction});
      may_be_constant.push_back(may_fold(instruction.op, steps.back().family) &&
                                !takes_varying_scalar(plan, instruction, varies));
    } else if (instruction.kind == InstructionKind::kMove) {
      tensors[instruction.arguments.back()].is_overwritten = true;
    } else if (instruction.is_delegate()) {
      add_blob(id, instruction);
      for (std::size_t i = may_be_constant.size(); i < steps.size(); ++i)
        may_be_constant.push_back(!steps[i].op.empty() && steps[i].family != Family::kQuantize);
    }
  }
  find_constants(may_be_constant);
}

Dataflow::Dataflow(const Graph& graph) : tensors(graph.values.size()), graph_(&graph) {
  for (const ValueId id : graph.user_inputs) tensors[id].origin = Origin::kInput;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const Value& value = graph.values[id];
    Tensor& tensor = tensors[id];
    if (!value.producer && tensor.origin != Origin::kInput) {
      // What is neither an input nor a weight is a buffer that the method writes, or an operand of a branch.
      tensor.origin = value.is_constant ? Origin::kWeight : Origin::kState;
      tensor.is_overwritten =
          !value.is_constant && !value.users.empty() && graph.nodes[value.users.front()].subgraph == 0;
    }
    if (!value.type) continue;
    tensor.dtype = value.type->dtype;
    tensor.shape = value.type->fixed_sizes();
    tensor.is_dynamic = tensor.shape.size() < value.type->shape.size();
    if (tensor.is_dynamic) tensor.shape = value.type->bounds;
  }
  for (const std::optional<ValueId>& id : graph.user_outputs) {
    if (id) tensors[*id].is_result = true;
  }
  std::vector<bool> may_be_constant;
  for (const Node& node : graph.nodes) {
    add_step({base_op(node.op), family_of(node.op), node.inputs, node.outputs, 0, nullptr, {}, &node});
    may_be_constant.push_back(may_fold(node.op, steps.back().family));
  }
  find_constants(may_be_constant);
}

void Dataflow::add_step(Step step) {
  const auto id = static_cast<StepId>(steps.size());
  for (const TensorId read : step.reads) {
    Tensor& tensor = tensors[read];
    tensor.users.push_back(id);
    // Only a buffer has a value before anything has written it.
    if (tensor.origin == Origin::kComputed && !tensor.producer && !tensor.is_overwritten)
      tensor.origin = Origin::kState;
  }
  for (const TensorId written : step.writes) {
    Tensor& tensor = tensors[written];
    const bool is_new = tensor.origin == Origin::kComputed && !tensor.producer;
    // A view of a weight is stored as that weight.
    if (is_new || (tensor.origin == Origin::kWeight && tensor.users.empty())) {
      tensor.producer = id;
    } else {
      tensor.is_overwritten = true;
    }
  }
  if (writes_kv_cache(step.op) && step.reads.size() > 1) tensors[step.reads[1]].is_overwritten = true;
  steps.push_back(std::move(step));
}

void Dataflow::add_blob(InstructionId id, const Instruction& call) {
  const std::vector<SlotId> arguments = plan_->tensors_in(call.arguments);
  const XnnGraph* blob = call.delegate && call.delegate->xnnpack ? &*call.delegate->xnnpack : nullptr;
  const auto is_known = [](const XnnNode& node) { return !node.type.empty(); };
  if (blob == nullptr || steps.size() + blob->nodes.size() > limits::kLayers ||
      tensors.size() + blob->values.size() > plan_->values.size() + 4 * limits::kLayers ||
      !std::ranges::all_of(blob->nodes, is_known)) {
    // The file does not say which arguments are results. They are the ones that have no value yet.
    Step step{.instruction_id = id, .instruction = &call};
    for (const SlotId slot : arguments)
      (tensors[slot].origin == Origin::kComputed && !tensors[slot].producer ? step.writes : step.reads)
          .push_back(slot);
    add_step(std::move(step));
    return;
  }
  std::vector<TensorId> ids;
  for (const XnnValue& value : blob->values) {
    const bool is_argument = value.argument && *value.argument < arguments.size();
    ids.push_back(is_argument ? arguments[*value.argument] : static_cast<TensorId>(tensors.size()));
    if (!is_argument) tensors.push_back(tensor_in_blob(value));
  }
  const auto tensor_id = [&](std::uint32_t value) { return ids[value]; };
  for (std::uint32_t i = 0; i < blob->nodes.size(); ++i) {
    const XnnNode& node = blob->nodes[i];
    const std::string_view op = op_of_blob_node(node);
    add_step(
        {op, family_of(op), mapped(node.inputs, tensor_id), mapped(node.outputs, tensor_id), id, &call, i});
  }
}

void Dataflow::find_constants(const std::vector<bool>& may_be_constant) {
  for (Tensor& tensor : tensors) {
    if (tensor.origin == Origin::kWeight && tensor.is_overwritten) tensor.origin = Origin::kState;
    tensor.is_constant = tensor.origin == Origin::kWeight;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    step.is_constant =
        may_be_constant[i] && !step.writes.empty() &&
        std::ranges::all_of(step.reads, [&](TensorId id) { return tensors[id].is_constant; }) &&
        std::ranges::none_of(step.writes, [&](TensorId id) { return tensors[id].is_overwritten; });
    for (const TensorId id : step.writes) tensors[id].is_constant = step.is_constant;
  }
}

const Dataflow::Step* Dataflow::step_of(const Row& row) const {
  if (graph_ != nullptr) {
    if (row.location.graph != graph_ || row.location.nodes.empty()) return nullptr;
    const auto candidates = mapped(row.location.nodes, [&](const Node* node) {
      return &steps[static_cast<std::size_t>(node - graph_->nodes.data())];
    });
    // A backend's event ran its first node, and fused the rest.
    if (row.kind != Kind::kKernel) return candidates.front();
    // A kernel ran one of the nodes that share its debug handle. The largest stands for them if they are
    // alike.
    const auto traits = [&](const Step* step) {
      return std::tuple(step->op, step->is_constant, input(*step).shape == output(*step).shape);
    };
    if (std::ranges::count(candidates, traits(candidates.front()), traits) < std::ssize(candidates))
      return nullptr;
    return std::ranges::max(candidates, {}, [&](const Step* step) { return output(*step).elements(); });
  }
  if (row.plan != plan_ || !row.event->instruction) return nullptr;
  const auto first = first_steps_.find(*row.event->instruction);
  if (first == first_steps_.end() || (row.kind != Kind::kKernel && row.blob_nodes.empty())) return nullptr;
  const std::size_t at = first->second + (row.blob_nodes.empty() ? 0 : row.blob_nodes.front());
  return at < steps.size() && steps[at].instruction_id == first->first ? &steps[at] : nullptr;
}

std::vector<const Dataflow::Step*> Dataflow::steps_of(InstructionId id) const {
  std::vector<const Step*> found;
  const auto first = first_steps_.find(id);
  if (first == first_steps_.end()) return found;
  for (std::size_t at = first->second; at < steps.size() && steps[at].instruction_id == id; ++at)
    found.push_back(&steps[at]);
  return found;
}

const Dataflow::Tensor& Dataflow::input(const Step& step, std::size_t index) const {
  static const Tensor kNothing;
  return index < step.reads.size() ? tensors[step.reads[index]] : kNothing;
}

const Dataflow::Tensor& Dataflow::output(const Step& step) const {
  return step.writes.empty() ? input(step, step.reads.size()) : tensors[step.writes.front()];
}

const Dataflow::Step* Dataflow::producer(const Tensor& tensor) const {
  return tensor.producer ? &steps[*tensor.producer] : nullptr;
}

std::vector<double> Dataflow::numbers(const Step& step, std::string_view name, std::size_t position) const {
  if (step.node != nullptr) return {step.node->scalar(name).begin(), step.node->scalar(name).end()};
  std::vector<double> found;
  if (step.blob_node || position >= step.instruction->arguments.size()) return found;
  const auto add = [&](SlotId id) {
    const Slot& value = plan_->values[id];
    if (const auto* flag = std::get_if<bool>(&value)) found.push_back(*flag ? 1 : 0);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) found.push_back(static_cast<double>(*whole));
    if (const auto* real = std::get_if<double>(&value)) found.push_back(*real);
  };
  const SlotId argument = step.instruction->arguments[position];
  add(argument);
  if (const auto* list = std::get_if<std::vector<SlotId>>(&plan_->values[argument]))
    std::ranges::for_each(*list, add);
  return found;
}

const Dataflow::Tensor& Dataflow::source_of(const Tensor& tensor) const {
  const Tensor* at = &tensor;
  for (int i = 0; i < kLongestRearrangement && at->producer && rearranges(*producer(*at)); ++i)
    at = &input(*producer(*at));
  return *at;
}

bool Dataflow::becomes_result(const Tensor& tensor) const {
  const Tensor* at = &tensor;
  for (int i = 0; i < kLongestRearrangement && !at->is_result && at->users.size() == 1 &&
                  rearranges(steps[at->users.front()]);
       ++i)
    at = &output(steps[at->users.front()]);
  return at->is_result;
}

const Dataflow::Tensor& Dataflow::weight_of(const Step& layer) const {
  return input(layer, layer.op == "addmm" ? 2 : 1);
}

bool Dataflow::has_computed_weight(const Step& layer) const {
  if (layer.is_constant || (layer.op != "convolution" && common_name(layer.op) != "linear")) return false;
  // Every `linear` that is not delegated becomes a transpose of its weight and an `mm`.
  const Tensor* weight = &weight_of(layer);
  if (const Step* last = producer(*weight);
      last != nullptr && last->family == Family::kTranspose && layer.family == Family::kMatrix)
    weight = &input(*last);
  return weight->is_constant && weight->producer;
}

}  // namespace etinspect::advice
