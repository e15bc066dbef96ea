#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/location.h"
#include "link/nest/calls.h"
#include "link/place/control_flow.h"
#include "link/place/placement.h"
#include "link/row.h"
#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// One method, as the ETRecord and the .pte describe it. One of the two may be null.
struct Candidate {
  const Method* symbols = nullptr;
  const ProgramMethod* planned = nullptr;

  [[nodiscard]] const std::string& name() const { return symbols != nullptr ? symbols->name : planned->name; }
  /// The instructions from the .pte, which has them all, or else from the ETRecord.
  [[nodiscard]] const Plan& plan() const { return planned != nullptr ? planned->plan : symbols->plan; }
};

/// Whether a kernel is of the operator that the ETRecord has at its instruction.
enum class KernelFit {
  /// There is no kernel, no node, or the kernel is one that passes add after the graph is saved.
  kUnchecked,
  kAgrees,
  kOtherOperator,
  /// The instruction is inside control flow, and no node anywhere in the graph could have become its kernel.
  kNotInGraph,
};

/// The events that a backend logged during one delegate call, located.
struct LocatedEvents {
  /// One of each per event.
  std::vector<Location> locations;
  std::vector<Remark> remarks;
  /// Whether the events can have come from the call's nodes; null if they do not tell.
  std::optional<bool> fits;
  /// As in `Alignment`.
  std::size_t foreign_kernels = 0;
};

/// Locates the instructions of one method. Every `Location` of an event, a tensor or a weight comes from
/// here, so no two commands can disagree about an instruction.
class MethodSymbols {
 public:
  /// `calls` is a run of the method, or null. It must outlive this object.
  explicit MethodSymbols(Candidate method, const Calls* calls = nullptr);

  /// The instruction's location. It has no nodes if the kernel contradicts the ETRecord, and is empty if
  /// there is no such instruction.
  [[nodiscard]] Location of_instruction(InstructionId id) const;
  /// One per node of the delegate call's blob; none if the blob could not be read or there is no ETRecord.
  [[nodiscard]] std::vector<Location> of_blob_nodes(InstructionId id) const;
  /// For the events inside the delegate call `id` of the run. `rows` are the run's, in the order of its
  /// columns. `kernels` is what the call's blob says of each event, or empty.
  [[nodiscard]] LocatedEvents of_backend_events(InstructionId id, std::span<const Row> rows,
                                                std::span<const BlobKernel> kernels) const;

  [[nodiscard]] KernelFit fit_of_kernel(InstructionId id) const;
  /// The nodes that may run at an instruction, whether or not its kernel agrees.
  [[nodiscard]] std::span<const NodeId> nodes_at(InstructionId id) const;
  /// False if some node of the delegate call may have run in another instruction instead.
  [[nodiscard]] bool is_partition_certain(InstructionId id) const;
  /// The nodes of the instructions that the ETRecord's maps list.
  [[nodiscard]] const Placement& placement() const { return placement_; }
  /// The inferred nodes of the instructions that the maps leave out. Null if the jumps do not match the
  /// graph's branches and loops.
  [[nodiscard]] const std::optional<NodesByInstruction>& inferred() const { return inferred_; }

 private:
  [[nodiscard]] bool is_mapped(InstructionId id) const;
  [[nodiscard]] const Instruction* planned_at(InstructionId id) const;
  /// The kernel's name as a run logs it: "native_call_addmm.out". Empty if the instruction is not a kernel
  /// call.
  [[nodiscard]] std::string kernel_name(InstructionId id) const;
  [[nodiscard]] Partition partition_at(InstructionId id) const;

  const Method* recorded_;
  const Plan* program_;
  const Calls* calls_;
  Placement placement_;
  std::optional<NodesByInstruction> inferred_;
  /// All the operators of a graph with control flow; empty for any other graph.
  std::set<std::string_view> ops_;
};

}  // namespace etinspect
