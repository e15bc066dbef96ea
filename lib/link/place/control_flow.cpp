// The emitter inlines branches and bodies, and every construct leaves its jumps in the run:
//
//   cond   jump, true branch, moves, jump, false branch, moves
//   loop   set-up, slices, body, copies, counter, jump back
//
// Walking the graph and the jumps together shows which nodes lie between two jumps. There, if an operator has
// as many kernels as nodes, they pair in order. A partitioner may reorder a graph, so where control flow
// holds a delegate, the order is trusted only if each node depends on the one before it.
#include "link/place/control_flow.h"

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// What the walk needs to know of an instruction.
struct FlowStep {
  bool is_jump = false;
  bool is_delegate = false;
  /// Empty if the instruction is not a kernel call, or calls a primitive such as the addition to a loop's
  /// counter.
  std::string_view kernel_name;
};
using FlowSteps = std::map<InstructionId, FlowStep>;

class ControlFlowWalk {
 public:
  ControlFlowWalk(const Method& method, const FlowSteps& steps)
      : method_(method), graph_(method.graph), steps_(steps), next_(steps_.begin()) {
    for (const auto& [id, step] : steps_)
      is_partitioned_ |= step.is_delegate && !method.plan.instructions.contains(id);
  }

  std::optional<NodesByInstruction> infer() {
    walk(0);
    // The walk must have used up the jumps exactly, or this is not the structure that ran. `lost_` says that
    // `pass_jump` found no jump, so it must be false after the walk and true after one more call.
    const bool had_enough_jumps = !std::exchange(lost_, false);
    pass_jump();
    return had_enough_jumps && lost_ && !has_stray_delegate_ ? std::optional(std::move(found_))
                                                             : std::nullopt;
  }

 private:
  void walk(SubgraphId subgraph) {
    for (const NodeId id : graph_.subgraphs[subgraph]) {
      const Node& node = graph_.nodes[id];
      if (node.bodies.empty()) {
        if (subgraph != 0) pending_.push_back(id);
      } else if (node.bodies.size() == 2) {
        // A jump that is not taken falls through to the next instruction.
        bool runs_false_branch = !pass_jump();
        if (!runs_false_branch) {
          walk(node.bodies[0]);
          runs_false_branch = pass_jump();
        }
        if (runs_false_branch) walk(node.bodies[1]);
      } else {
        loops_opened_ = true;
        walk(node.bodies[0]);
        pass_jump();
      }
    }
  }

  /// Pairs the pending nodes with the instructions up to the next jump. Returns whether the instruction right
  /// after that jump ran.
  bool pass_jump() {
    std::map<std::string_view, std::vector<InstructionId>> kernels_by_op;
    std::vector<InstructionId> delegates;
    for (; next_ != steps_.end() && !next_->second.is_jump; ++next_) {
      const auto& [id, step] = *next_;
      if (method_.plan.instructions.contains(id)) continue;
      if (!step.kernel_name.empty()) kernels_by_op[kernel_op(step.kernel_name)].push_back(id);
      if (step.is_delegate) delegates.push_back(id);
    }
    // Outside control flow, every delegate call is in the maps.
    has_stray_delegate_ |= !delegates.empty() && pending_.empty();
    for (const auto& [op, kernels] : kernels_by_op) pair(kernels);
    if (delegates.size() == 1 && !pending_.empty()) found_[delegates.front()] = pending_;
    pending_.clear();
    loops_opened_ = false;
    if (next_ == steps_.end()) {
      lost_ = true;
      return false;
    }
    const InstructionId jump = (next_++)->first;
    return next_ != steps_.end() && next_->first - 1 == jump;
  }

  void pair(const std::vector<InstructionId>& kernels) {
    const std::string_view name = steps_.at(kernels.front()).kernel_name;
    const auto runs = [&](NodeId node) { return runs_op(name, graph_.nodes[node].op); };
    const std::vector<NodeId> nodes = filtered(pending_, runs);
    // A loop slices its inputs before its body runs, so the first such kernels belong to the loop and to no
    // node.
    const bool has_extras = loops_opened_ && may_slice_for_loop(name) && kernels.size() > nodes.size();
    if (kernels.size() != nodes.size() && !has_extras) return;
    const auto is_independent = [&](NodeId earlier, NodeId later) { return !depends_on(later, earlier); };
    if (is_partitioned_ && std::ranges::adjacent_find(nodes, is_independent) != nodes.end()) return;
    for (std::size_t i = 0; i < nodes.size(); ++i)
      found_[kernels[kernels.size() - nodes.size() + i]] = {nodes[i]};
    std::erase_if(pending_, runs);
  }

  [[nodiscard]] bool depends_on(NodeId later, NodeId earlier) const {
    std::set<NodeId> seen;
    for (std::vector<NodeId> pending = {later}; !pending.empty();) {
      const Node& node = graph_.nodes[pending.back()];
      pending.pop_back();
      for (const ValueId input : node.inputs) {
        const std::optional<NodeId> producer = graph_.values[input].producer;
        if (producer == earlier) return true;
        if (producer > earlier && seen.insert(*producer).second) pending.push_back(*producer);
      }
    }
    return false;
  }

  const Method& method_;
  const Graph& graph_;
  const FlowSteps& steps_;
  FlowSteps::const_iterator next_;
  std::vector<NodeId> pending_;
  bool loops_opened_ = false;
  bool is_partitioned_ = false;
  bool lost_ = false;
  bool has_stray_delegate_ = false;
  NodesByInstruction found_;
};

}  // namespace

std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Calls& calls) {
  FlowSteps steps;
  for (const auto& [id, call] : calls.by_instruction)
    steps[id] = {call.kind == Framework::kJump, call.is_delegate(), call.kernel_name};
  return ControlFlowWalk(method, steps).infer();
}

std::optional<NodesByInstruction> infer_control_flow(const Method& method, const Plan& program) {
  FlowSteps steps;
  for (const auto& [id, instruction] : program.instructions) {
    steps[id] = {
        instruction.kind == InstructionKind::kJump, instruction.is_delegate(),
        is_primitive(instruction.kernel) ? std::string_view() : std::string_view(instruction.kernel)};
  }
  return ControlFlowWalk(method, steps).infer();
}

}  // namespace etinspect
