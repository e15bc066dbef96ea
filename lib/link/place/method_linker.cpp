#include "link/place/method_linker.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "link/fit/call_fit.h"
#include "link/place/program_rows.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// Gives each row of a run its location, and counts the evidence that the run is not of this method.
class MethodLinker {
 public:
  MethodLinker(const Calls& calls, const Candidate& method, const ProgramReading& reading,
               std::vector<Row> rows)
      : calls_(calls),
        recorded_(method.symbols),
        program_(method.planned != nullptr ? &method.planned->plan : nullptr),
        reading_(reading),
        symbols_(method, &calls),
        link_{.rows = std::move(rows)} {}

  MethodLink link() {
    if (recorded_ != nullptr && !symbols_.inferred() && calls_.execute && calls_.has_calls &&
        !may_delegate_control_flow())
      return {"its branches and loops are not the ETRecord's"};
    for (const auto& [id, call] : calls_.by_instruction) {
      Location location = symbols_.of_instruction(id);
      if (call.kernel && recorded_ != nullptr) check_kernel(id, call.kernel_name);
      if (call.kernel) link_.rows[*call.kernel].locate(location);
      if (call.event) link_.rows[*call.event].locate(std::move(location));
      if (call.is_delegate() && !call.inner.empty()) link_backend_events(id, call);
    }
    if (program_ != nullptr) {
      for (Row& row : link_.rows) {
        row.plan = program_;
        if (row.event->instruction) row.planned = program_->find(*row.event->instruction);
      }
    }
    // Passes rewrite a few kernels after the graph is saved, so a few may disagree. The method is ruled out
    // if contradicting kernels are over a quarter of the checked instructions, or if kernels and delegate
    // calls together are over half.
    const std::size_t kernels_against = link_.contradicted.size() - delegates_against_;
    if (link_.misfit.empty() && (kernels_against * 4 > checks_ || link_.contradicted.size() * 2 > checks_))
      link_.misfit = first_contradiction_;
    return std::move(link_);
  }

 private:
  [[nodiscard]] bool is_mapped(InstructionId id) const {
    return recorded_ != nullptr && recorded_->plan.instructions.contains(id);
  }

  /// Whether a whole branch or loop may have been delegated. It then leaves no jumps in the run.
  [[nodiscard]] bool may_delegate_control_flow() const {
    const std::vector<Node>& nodes = recorded_->graph.nodes;
    for (NodeId node = 0; node < nodes.size(); ++node) {
      if (nodes[node].bodies.empty()) continue;
      for (const InstructionId id : symbols_.placement().instructions_of[node]) {
        if (recorded_->plan.instructions.at(id).backend) return true;
      }
    }
    return false;
  }

  void contradict(InstructionId id, std::string reason) {
    if (link_.contradicted.empty()) first_contradiction_ = std::move(reason);
    link_.contradicted.push_back(id);
  }

  void check_kernel(InstructionId id, std::string_view name) {
    if (!is_mapped(id) && is_past_the_graph(id, name))
      link_.misfit = fmt::format("instruction {} ran {}, after the ETRecord's last", id, kernel_op(name));
    const KernelFit fit = symbols_.fit_of_kernel(id);
    checks_ += fit == KernelFit::kUnchecked ? 0 : 1;
    if (fit == KernelFit::kNotInGraph)
      contradict(id, fmt::format("instruction {} ran {}, which is not in the ETRecord", id, kernel_op(name)));
    if (fit == KernelFit::kOtherOperator)
      contradict(id, fmt::format("instruction {} ran {}, where the ETRecord has {}", id, kernel_op(name),
                                 recorded_->graph.nodes[symbols_.nodes_at(id).front()].op));
  }

  /// True for a kernel that ran after the ETRecord's last instruction, and that no unplaced node can be.
  [[nodiscard]] bool is_past_the_graph(InstructionId id, std::string_view name) const {
    const Graph& graph = recorded_->graph;
    const auto& instructions = recorded_->plan.instructions;
    if (graph.subgraphs.size() != 1 || may_be_inserted(name) || instructions.empty() ||
        id < instructions.rbegin()->first) {
      return false;
    }
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
      if (symbols_.placement().instructions_of[node].empty() && may_replace_op(name, graph.nodes[node].op))
        return false;
    }
    return true;
  }

  void link_backend_events(InstructionId id, const Call& call) {
    std::span<const BlobKernel> kernels;
    if (const auto found = reading_.blob_kernels.find(id); found != reading_.blob_kernels.end())
      kernels = found->second;
    LocatedEvents located = symbols_.of_backend_events(id, link_.rows, kernels);
    for (std::size_t i = 0; i < call.inner.size(); ++i) {
      Row& row = link_.rows[call.inner[i]];
      row.locate(std::move(located.locations[i]));
      row.reading.remark = located.remarks[i];
      if (!kernels.empty()) row.blob_nodes = kernels[i].nodes;
    }
    link_.foreign_kernels += located.foreign_kernels;
    if (!located.fits) return;
    if (!is_mapped(id)) {
      // The partition was only inferred, and its kernels show that the inference was wrong.
      if (!*located.fits && call.event) link_.rows[*call.event].locate({});
      return;
    }
    if (!symbols_.is_partition_certain(id)) return;
    ++checks_;
    if (*located.fits) return;
    ++delegates_against_;
    contradict(
        id,
        fmt::format(
            "instruction {} ran other convolution and matrix kernels than the ETRecord's partition has", id));
  }

  const Calls& calls_;
  const Method* recorded_;
  const Plan* program_;
  const ProgramReading& reading_;
  MethodSymbols symbols_;
  MethodLink link_;
  /// How many instructions could be compared with the ETRecord.
  std::size_t checks_ = 0;
  std::size_t delegates_against_ = 0;
  std::string first_contradiction_;
};

}  // namespace

MethodLink link_method(const Calls& calls, const Candidate& method, const NestOptions& options) {
  if (calls.by_instruction.empty()) return {.rows = nest(calls, &method.plan(), options)};

  ProgramReading reading =
      method.planned != nullptr ? read_with_program(calls, *method.planned) : ProgramReading();
  if (reading.misfit.empty() && method.symbols != nullptr)
    reading.misfit = misfit_of_calls(calls, *method.symbols);
  if (!reading.misfit.empty()) return {std::move(reading.misfit)};

  MethodLink link = MethodLinker(calls, method, reading, nest(calls, &method.plan(), options)).link();
  link.unaligned = std::move(reading.doubtful);
  return link;
}

}  // namespace etinspect
