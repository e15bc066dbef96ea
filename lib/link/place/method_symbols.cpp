#include "link/place/method_symbols.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "link/place/handles.h"
#include "link/place/join.h"
#include "link/place/program_rows.h"
#include "link/place/rewritten_kernels.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// Gives a location a type that is stored in neither file.
void keep_type(Location& location, TensorType type) {
  location.made_type = std::make_shared<const TensorType>(std::move(type));
  location.type = location.made_type.get();
}

Location location_of_match(const Graph& graph, const Alignment::Match& match) {
  return match.is_one_of ? location_of(graph, match.nodes, Link::kInferred)
                         : fused_location_of(graph, match.nodes);
}

}  // namespace

MethodSymbols::MethodSymbols(Candidate method, const Calls* calls)
    : recorded_(method.symbols),
      program_(method.planned != nullptr ? &method.planned->plan : nullptr),
      calls_(calls) {
  if (recorded_ == nullptr) return;
  placement_ = place_nodes(*recorded_, calls_, program_);
  const Graph& graph = recorded_->graph;
  if (graph.subgraphs.size() < 2) {
    inferred_ = graph.subgraphs.empty() ? NodesByInstruction()
                                        : infer_rewritten_kernels(*recorded_, placement_, calls_, program_);
    return;
  }
  for (const Node& node : graph.nodes) ops_.insert(node.op);
  // The .pte goes first, since it also has the branches that the run did not take.
  if (program_ != nullptr) inferred_ = infer_control_flow(*recorded_, *program_);
  if (!inferred_ && calls_ != nullptr) inferred_ = infer_control_flow(*recorded_, *calls_);
}

Location MethodSymbols::of_instruction(InstructionId id) const {
  Location location;
  const Instruction* planned = planned_at(id);
  if (recorded_ != nullptr) {
    const Instruction* mapped = recorded_->plan.find(id);
    if (const KernelFit fit = fit_of_kernel(id); fit == KernelFit::kAgrees || fit == KernelFit::kUnchecked)
      location =
          location_of(recorded_->graph, nodes_at(id), mapped != nullptr ? Link::kExact : Link::kInferred);
    if (mapped != nullptr) {
      location.handles = resolve_handles(*recorded_, id);
      location.backend = mapped->backend;
    } else if (location.source == nullptr && !kernel_name(id).empty()) {
      location.source = shared_caller(location);
    }
  }
  if (planned == nullptr) return location;
  location.backend = planned->backend;
  // Without nodes, the .pte still gives a kernel's operator and its result's type.
  if (!location.nodes.empty() || planned->op.empty()) return location;
  location.op = planned->op;
  const TensorSlot* result = result_of(*program_, *planned);
  if (result != nullptr) location.type = &result->type;
  if (result != nullptr && result->is_dynamic) keep_type(location, result->type.as_bounds());
  return location;
}

std::vector<Location> MethodSymbols::of_blob_nodes(InstructionId id) const {
  const Instruction* call = planned_at(id);
  if (recorded_ == nullptr || call == nullptr || !call->delegate) return {};
  const Backend* backend = find_backend(call->backend, {});
  if (backend == nullptr || backend->align_compiled == nullptr) return {};
  const Alignment alignment = backend->align_compiled(partition_at(id), *call->delegate);
  return mapped(alignment.matches, [&](const Alignment::Match& match) {
    Location location = location_of_match(recorded_->graph, match);
    location.backend = call->backend;
    return location;
  });
}

LocatedEvents MethodSymbols::of_backend_events(InstructionId id, std::span<const Row> rows,
                                               std::span<const BlobKernel> kernels) const {
  const std::vector<std::size_t>& columns = calls_->by_instruction.at(id).inner;
  const Backend* backend = rows[columns.front()].rules;
  Alignment alignment;
  if (backend != nullptr && backend->align != nullptr && !nodes_at(id).empty()) {
    Partition partition = partition_at(id);
    if (!kernels.empty()) partition.blob = planned_at(id)->delegate.get();
    partition.kernels = kernels;
    alignment = backend->align(calls_->backend_events(columns), partition);
  }
  const bool is_dynamic =
      !kernels.empty() &&
      std::ranges::any_of(program_->tensors_in(planned_at(id)->arguments),
                          [&](SlotId slot) { return program_->tensor(slot)->is_dynamic; });
  LocatedEvents located{.fits = alignment.fits, .foreign_kernels = alignment.foreign_kernels};
  located.locations.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Row& row = rows[columns[i]];
    Location& location = located.locations[i];
    Remark& remark = located.remarks.emplace_back(row.reading.remark);
    std::vector<DebugHandle> handles;
    if (recorded_ != nullptr && row.event->naming != Naming::kName)
      handles = resolve_handles(*recorded_, id, row.reading.map_key.value_or(row.event->name));
    // The backend's alignment takes precedence. Its map in the ETRecord is used only where that found no
    // node.
    if (!handles.empty() && (alignment.matches.empty() || alignment.matches[i].nodes.empty())) {
      location = location_of(recorded_->graph, join_nodes(placement_, handles, id), Link::kExact);
      location.handles = std::move(handles);
    } else if (!alignment.matches.empty()) {
      location = location_of_match(recorded_->graph, alignment.matches[i]);
      if (remark == Remark::kNone) remark = alignment.matches[i].remark;
    }
    if (kernels.empty()) continue;
    const BlobKernel& kernel = kernels[i];
    if (remark == Remark::kNone) remark = kernel.remark;
    if (remark != Remark::kNone || !location.nodes.empty() || kernel.op.empty()) continue;
    location.op = kernel.op;
    if (kernel.type) keep_type(location, is_dynamic ? kernel.type->as_bounds() : *kernel.type);
  }
  return located;
}

KernelFit MethodSymbols::fit_of_kernel(InstructionId id) const {
  if (recorded_ == nullptr) return KernelFit::kUnchecked;
  const std::string name = kernel_name(id);
  if (name.empty()) return KernelFit::kUnchecked;
  const std::span<const NodeId> nodes = nodes_at(id);
  const auto may_be = [&](std::string_view op) { return may_replace_op(name, op); };
  if (!is_mapped(id)) {
    if (!ops_.empty() && !may_be_inserted(name) && !may_slice_for_loop(name) &&
        std::ranges::none_of(ops_, may_be))
      return KernelFit::kNotInGraph;
    return nodes.empty() ? KernelFit::kUnchecked : KernelFit::kAgrees;
  }
  if (std::ranges::any_of(nodes, [&](NodeId node) { return may_be(recorded_->graph.nodes[node].op); }))
    return KernelFit::kAgrees;
  return nodes.empty() || may_be_inserted(name) ? KernelFit::kUnchecked : KernelFit::kOtherOperator;
}

std::span<const NodeId> MethodSymbols::nodes_at(InstructionId id) const {
  const bool is_in_maps = is_mapped(id);
  if (!is_in_maps && !inferred_) return {};
  const NodesByInstruction& nodes = is_in_maps ? placement_.nodes_of : *inferred_;
  const auto found = nodes.find(id);
  return found == nodes.end() ? std::span<const NodeId>() : found->second;
}

bool MethodSymbols::is_partition_certain(InstructionId id) const {
  return std::ranges::all_of(nodes_at(id), [&](NodeId node) {
    const Node& recorded = recorded_->graph.nodes[node];
    return placement_.instructions_of[node].size() == 1 || is_quantization(recorded) || may_vanish(recorded);
  });
}

bool MethodSymbols::is_mapped(InstructionId id) const {
  return recorded_ != nullptr && recorded_->plan.instructions.contains(id);
}

const Instruction* MethodSymbols::planned_at(InstructionId id) const {
  return program_ != nullptr ? program_->find(id) : nullptr;
}

std::string MethodSymbols::kernel_name(InstructionId id) const {
  if (calls_ != nullptr) {
    const auto call = calls_->by_instruction.find(id);
    if (call != calls_->by_instruction.end()) return std::string(call->second.kernel_name);
  }
  const Instruction* planned = planned_at(id);
  std::string_view kernel = planned != nullptr ? std::string_view(planned->kernel) : std::string_view();
  if (kernel.empty() || is_primitive(kernel)) return {};
  consume(kernel, "aten::");
  return "native_call_" + std::string(kernel);
}

Partition MethodSymbols::partition_at(InstructionId id) const {
  return {.graph = recorded_->graph,
          .nodes = nodes_at(id),
          .is_certain = is_partition_certain(id),
          .mapped = recorded_->plan.find(id)};
}

}  // namespace etinspect
