#include "link/place/method_linker.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "link/fit/call_fit.h"
#include "link/place/control_flow.h"
#include "link/place/handles.h"
#include "link/place/join.h"
#include "link/place/program_rows.h"
#include "link/place/rewritten_kernels.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

class MethodLinker {
 public:
  MethodLinker(const Calls& calls, const Method& method, const Plan* program, const ProgramReading& reading,
               std::vector<Row> rows)
      : calls_(calls),
        method_(method),
        graph_(method.graph),
        program_(program),
        reading_(reading),
        placement_(place_nodes(method, &calls, program)),
        link_{.rows = std::move(rows)} {
    if (graph_.subgraphs.size() < 2) return;
    for (const Node& node : graph_.nodes) ops_.insert(node.op);
  }

  MethodLink link() {
    if (auto inferred = infer_control_flow(method_, calls_)) {
      inferred_ = std::move(*inferred);
    } else if (calls_.execute && calls_.has_calls && !may_delegate_control_flow()) {
      return {"its branches and loops are not the record's"};
    }
    if (graph_.subgraphs.size() == 1)
      inferred_ = infer_rewritten_kernels(method_, placement_, &calls_, program_);
    for (const auto& [id, call] : calls_.by_instruction) {
      const bool mapped = method_.plan.instructions.contains(id);
      const auto& nodes_of = mapped ? placement_.nodes_of : inferred_;
      const auto found = nodes_of.find(id);
      const std::span<const NodeId> nodes =
          found == nodes_of.end() ? std::span<const NodeId>() : found->second;
      Location location = location_of(graph_, nodes, mapped ? Link::kExact : Link::kInferred);
      if (call.kernel && !check_kernel(id, call.kernel_name, location)) location = {};
      if (!mapped && call.kernel && location.source == nullptr) location.source = shared_caller(location);
      if (mapped) location.handles = resolve_handles(method_, id);
      if (call.kernel) link_.rows[*call.kernel].locate(location);
      if (call.event) link_.rows[*call.event].locate(std::move(location));
      if (call.is_delegate() && !call.inner.empty()) link_backend_events(id, call, nodes);
    }
    // Passes rewrite a few kernels after the graph is saved. Another export disagrees all over.
    const std::size_t kernels_against = link_.contradicted.size() - delegates_against_;
    if (link_.misfit.empty() && (kernels_against * 4 > checks_ || link_.contradicted.size() * 2 > checks_))
      link_.misfit = first_contradiction_;
    return std::move(link_);
  }

 private:
  /// A backend that takes a whole branch or loop leaves no jump of it.
  [[nodiscard]] bool may_delegate_control_flow() const {
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.nodes[node].bodies.empty()) continue;
      for (const InstructionId id : placement_.instructions_of[node]) {
        if (method_.plan.instructions.at(id).backend) return true;
      }
    }
    return false;
  }

  /// A kernel inside control flow that no node of the graph could have become.
  [[nodiscard]] bool is_foreign(std::string_view name) const {
    if (ops_.empty() || may_be_inserted(name) || may_slice_for_loop(name)) return false;
    return std::ranges::none_of(ops_, [&](std::string_view op) { return may_replace_op(name, op); });
  }

  void contradict(InstructionId id, std::string reason) {
    if (link_.contradicted.empty()) first_contradiction_ = std::move(reason);
    link_.contradicted.push_back(id);
  }

  /// Returns whether the kernel can be what the symbol says.
  bool check_kernel(InstructionId id, std::string_view name, const Location& location) {
    if (!method_.plan.instructions.contains(id)) {
      if (is_surplus(id, name))
        link_.misfit = fmt::format("instruction {} ran {}, after the record's last", id, kernel_op(name));
      if (!is_foreign(name)) {
        checks_ += location.nodes.empty() ? 0 : 1;
        return true;
      }
      ++checks_;
      contradict(id, fmt::format("instruction {} ran {}, which is not in the record", id, kernel_op(name)));
      return false;
    }
    if (location.nodes.empty()) return true;
    const bool matches =
        std::ranges::any_of(location.nodes, [&](const Node* node) { return may_replace_op(name, node->op); });
    if (!matches && may_be_inserted(name)) return true;
    ++checks_;
    if (!matches)
      contradict(id, fmt::format("instruction {} ran {}, where the record has {}", id, kernel_op(name),
                                 location.nodes.front()->op));
    return matches;
  }

  /// A kernel that ran after the record's last instruction, and that no unplaced node can be.
  [[nodiscard]] bool is_surplus(InstructionId id, std::string_view name) const {
    if (graph_.subgraphs.size() != 1 || may_be_inserted(name) || method_.plan.instructions.empty() ||
        id < method_.plan.instructions.rbegin()->first) {
      return false;
    }
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (placement_.instructions_of[node].empty() && may_replace_op(name, graph_.nodes[node].op))
        return false;
    }
    return true;
  }

  void link_backend_events(InstructionId id, const Call& call, std::span<const NodeId> partition) {
    const Backend* rules = link_.rows[call.inner.front()].rules;
    const bool partition_is_certain = std::ranges::all_of(partition, [&](NodeId node) {
      return placement_.instructions_of[node].size() == 1 || is_quantization(graph_.nodes[node]) ||
             may_vanish(graph_.nodes[node]);
    });
    Alignment alignment;
    if (rules != nullptr && rules->align != nullptr && !partition.empty()) {
      Partition known{.graph = graph_,
                      .nodes = partition,
                      .is_certain = partition_is_certain,
                      .mapped = method_.plan.find(id)};
      if (const auto kernels = reading_.blob_kernels.find(id); kernels != reading_.blob_kernels.end()) {
        known.blob = program_->find(id)->delegate.get();
        known.kernels = kernels->second;
      }
      alignment = rules->align(calls_.backend_events(call.inner), known);
    }
    link_.foreign_kernels += alignment.foreign_kernels;
    if (alignment.fits == false && call.event && !method_.plan.instructions.contains(id))
      link_.rows[*call.event].locate({});
    if (alignment.fits && partition_is_certain && method_.plan.instructions.contains(id)) {
      ++checks_;
      if (!*alignment.fits) {
        ++delegates_against_;
        contradict(
            id, fmt::format(
                    "instruction {} ran other convolution and matrix kernels than the record's partition has",
                    id));
      }
    }
    for (std::size_t i = 0; i < call.inner.size(); ++i) {
      Row& row = link_.rows[call.inner[i]];
      std::vector<DebugHandle> handles;
      if (row.event->naming != Naming::kName)
        handles = resolve_handles(method_, id, row.reading.map_key.value_or(row.event->name));
      if (!handles.empty() && (alignment.matches.empty() || alignment.matches[i].nodes.empty())) {
        row.locate(location_of(graph_, join_nodes(placement_, handles, id), Link::kExact));
        row.location.handles = std::move(handles);
      } else if (!alignment.matches.empty()) {
        const Alignment::Match& match = alignment.matches[i];
        row.locate(match.is_one_of ? location_of(graph_, match.nodes, Link::kInferred)
                                   : fused_location_of(graph_, match.nodes));
        if (row.reading.remark == Remark::kNone) row.reading.remark = match.remark;
      }
    }
  }

  const Calls& calls_;
  const Method& method_;
  const Graph& graph_;
  const Plan* program_;
  const ProgramReading& reading_;
  Placement placement_;
  NodesByInstruction inferred_;
  /// Of a graph with control flow; empty for any other.
  std::set<std::string_view> ops_;
  MethodLink link_;
  std::size_t checks_ = 0;
  std::size_t delegates_against_ = 0;
  std::string first_contradiction_;
};

}  // namespace

MethodLink link_method(const Calls& calls, const Candidate& method, const NestOptions& options) {
  const Plan* program = method.planned != nullptr ? &method.planned->plan : nullptr;
  const Plan* plan = program != nullptr ? program : &method.symbols->plan;
  if (calls.by_instruction.empty()) return {.rows = nest(calls, plan, options)};

  ProgramReading reading = program != nullptr ? read_with_program(calls, *method.planned) : ProgramReading();
  if (reading.misfit.empty() && method.symbols != nullptr)
    reading.misfit = misfit_of_calls(calls, *method.symbols);
  if (!reading.misfit.empty()) return {std::move(reading.misfit)};

  MethodLink link{.rows = nest(calls, plan, options)};
  if (method.symbols != nullptr)
    link = MethodLinker(calls, *method.symbols, program, reading, std::move(link.rows)).link();
  if (program != nullptr && link.misfit.empty()) add_program_facts(link.rows, calls, *program, reading);
  link.unaligned = std::move(reading.doubtful);
  return link;
}

}  // namespace etinspect
