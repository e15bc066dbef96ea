// A kernel logs its outputs. A delegate call logs its inputs, its outputs and any taps, with no mark between
// them. A backend may log inner values under its own ids. The method's results come last.
#include "numerics/value_namer.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "link/place/handles.h"
#include "link/place/join.h"
#include "numerics/taps.h"

namespace etinspect {

ValueNamer::ValueNamer(const Block& block)
    : block_(block), graph_(block.symbols == nullptr ? nullptr : &block.symbols->graph) {
  for (const Row& row : block.rows) {
    if (row.event->instruction && (row.kind == Kind::kOperator || row.kind == Kind::kDelegate))
      calls_[*row.event->instruction] = &row;
  }
}

void ValueNamer::name(std::vector<LinkedValue>& values, std::string& unnamed_taps) const {
  for (std::size_t i = 0; i < values.size(); ++i) values[i].index = i;
  const std::optional<InstructionId> instruction = values.front().instruction;
  if (!instruction) return name_results(values);
  if (values.front().delegate_id) return name_backend_values(values, *instruction);
  const Row* call = calls_.contains(*instruction) ? calls_.at(*instruction) : nullptr;
  const Instruction* mapped = graph_ != nullptr ? block_.symbols->plan.find(*instruction) : nullptr;
  if (call != nullptr ? call->kind == Kind::kDelegate : mapped != nullptr && mapped->backend) {
    name_delegate_call(values, *instruction, unnamed_taps);
  } else if (call != nullptr) {
    name_kernel_outputs(values, call->location);
  }
}

bool ValueNamer::admits(ValueId value, const LinkedValue& logged) const {
  const std::optional<TensorType>& type = graph_->values[value].type;
  return type ? type->admits(logged.layout) : logged.layout.sizes.empty();
}

void ValueNamer::name_results(std::span<LinkedValue> values) const {
  for (LinkedValue& logged : values) {
    logged.role = ValueRole::kResult;
    // A program also returns the inputs that it mutates, before its own results.
    if (graph_ != nullptr && logged.index + graph_->user_outputs.size() >= values.size() &&
        values.size() >= graph_->user_outputs.size()) {
      const std::optional<ValueId> value =
          graph_->user_outputs[logged.index + graph_->user_outputs.size() - values.size()];
      if (value && admits(*value, logged)) logged.bind(*graph_, *value, Link::kExact);
    }
    logged.name = fmt::format("output_{}", logged.index);
  }
}

void ValueNamer::name_kernel_outputs(std::span<LinkedValue> values, const Location& location) const {
  for (LinkedValue& logged : values) {
    logged.location = location;
    if (graph_ == nullptr) continue;
    std::vector<ValueId> possible;
    for (const Node* node : location.nodes) {
      if (node->outputs.size() == values.size() && admits(node->outputs[logged.index], logged))
        possible.push_back(node->outputs[logged.index]);
    }
    if (possible.size() == 1) logged.bind(*graph_, possible.front(), location.link);
  }
}

void ValueNamer::name_delegate_call(std::vector<LinkedValue>& values, InstructionId instruction,
                                    std::string& unnamed_taps) const {
  const Row* call = calls_.contains(instruction) ? calls_.at(instruction) : nullptr;
  const Instruction* mapped = graph_ != nullptr ? block_.symbols->plan.find(instruction) : nullptr;
  const Instruction* planned = call != nullptr ? call->planned : nullptr;
  const Location partition = call != nullptr ? call->location : Location{};
  const Boundary boundary = boundary_of(partition);
  const std::size_t taps = planned != nullptr ? tap_count(*call->plan, *planned) : 0;
  const bool is_xnnpack = planned != nullptr && planned->delegate && planned->delegate->xnnpack;
  if (is_xnnpack &&
      (taps > 0 ? values.size() != planned->arguments.size() : values.size() > planned->arguments.size())) {
    fail(
        "instruction {} logged {} arguments, and has {} in the program; pass the .pte that ran, tapped or "
        "not",
        instruction, values.size(), planned->arguments.size());
  }
  const std::span<LinkedValue> own = std::span(values).first(values.size() - taps);
  if (own.empty()) fail("damaged: instruction {} has taps and no arguments of its own", instruction);
  // ETRecords before ExecuTorch 1.0 do not give the number of outputs. Take it from the partition's boundary
  // if that accounts for all the arguments, and otherwise assume one.
  const bool adds_up =
      !boundary.outputs.empty() && boundary.inputs.size() + boundary.outputs.size() == own.size();
  std::size_t outputs = adds_up ? boundary.outputs.size() : 1;
  if (mapped != nullptr && mapped->output_count) outputs = std::min(*mapped->output_count, own.size());

  if (planned == nullptr && mapped != nullptr && mapped->backend == "XnnpackBackend" &&
      !partition.nodes.empty()) {
    const auto may_be_passed = [&](ValueId constant) {
      return std::ranges::any_of(own, [&](const LinkedValue& logged) { return admits(constant, logged); });
    };
    if (own.size() > boundary.inputs.size() + std::max(outputs, boundary.outputs.size()) +
                         filtered(boundary.constants, may_be_passed).size()) {
      if (unnamed_taps.empty())
        unnamed_taps = fmt::format(
            "instruction {} logged more arguments than its partition has, as a tapped "
            "program does; pass that program with --pte or --against-pte",
            instruction);
      for (LinkedValue& logged : values) logged.location = partition;
      return;
    }
  }

  const std::size_t inputs = own.size() - outputs;
  for (LinkedValue& input : own.first(inputs)) input.role = ValueRole::kInput;
  for (LinkedValue& output : std::span(values).subspan(inputs)) output.index -= inputs;
  for (LinkedValue& output : own.last(outputs)) {
    output.location = partition;
    output.from_delegate = true;
  }
  // Outputs are in the partition's order. Inputs may be in any.
  bind_by_type(own.first(inputs), boundary.inputs, false);
  bind_by_type(own.last(outputs), boundary.outputs, true);
  if (taps > 0) name_taps(values, taps, block_, *call);
}

ValueNamer::Boundary ValueNamer::boundary_of(const Location& nodes) const {
  Boundary boundary;
  if (graph_ == nullptr) return boundary;
  const std::set<const Node*> inside(nodes.nodes.begin(), nodes.nodes.end());
  const auto is_outside = [&](NodeId node) { return !inside.contains(&graph_->nodes[node]); };
  std::set<ValueId> seen;
  for (const Node* node : nodes.nodes) {
    for (const ValueId input : node->inputs) {
      const Value& value = graph_->values[input];
      if ((value.producer && !is_outside(*value.producer)) || !seen.insert(input).second) continue;
      (!value.producer && value.is_constant ? boundary.constants : boundary.inputs).push_back(input);
    }
    for (const ValueId output : node->outputs) {
      const Value& value = graph_->values[output];
      if (value.is_graph_output || std::ranges::any_of(value.users, is_outside))
        boundary.outputs.push_back(output);
    }
  }
  return boundary;
}

/// Matches by shape and dtype. Values of one type are matched by their order, if that is known to agree.
void ValueNamer::bind_by_type(std::span<LinkedValue> values, const std::vector<ValueId>& candidates,
                              bool are_in_order) const {
  // The time is quadratic, and no real call has so many arguments.
  constexpr std::size_t kMostArguments = 2000;
  if (values.size() > kMostArguments) return;
  for (LinkedValue& logged : values) {
    const auto possible = filtered(candidates, [&](ValueId value) { return admits(value, logged); });
    if (possible.empty()) continue;
    const auto has_same_type = [&](const LinkedValue& other) { return admits(possible.front(), other); };
    const auto alike = static_cast<std::size_t>(std::ranges::count_if(values, has_same_type));
    const auto earlier = static_cast<std::size_t>(std::count_if(values.data(), &logged, has_same_type));
    if (alike == possible.size() && (are_in_order || alike == 1))
      logged.bind(*graph_, possible[earlier], alike == 1 ? Link::kExact : Link::kInferred);
  }
}

void ValueNamer::name_backend_values(std::span<LinkedValue> values, InstructionId instruction) const {
  if (graph_ == nullptr || !calls_.contains(instruction)) return;
  const std::vector<DebugHandle> handles =
      resolve_handles(*block_.symbols, instruction, values.front().delegate_id.value_or(""));
  std::vector<NodeId> nodes;
  for (const Node* node : calls_.at(instruction)->location.nodes) {
    if (node->handle && std::ranges::count(handles, *node->handle) > 0)
      nodes.push_back(static_cast<NodeId>(node - graph_->nodes.data()));
  }
  // An id that covers several nodes logs what the last of them made.
  const Location location = location_of(*graph_, nodes, Link::kExact);
  for (LinkedValue& logged : values) logged.location = location;
  bind_by_type(values, boundary_of(location).outputs, true);
}

}  // namespace etinspect
