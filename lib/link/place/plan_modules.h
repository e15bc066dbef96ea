#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/place/placement.h"
#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// Says, from a record, which module a program's instruction or a blob's node came from. Every answer is null
/// if the record does not tell.
class PlanModules {
 public:
  /// `record` may be null; if not, it has been seen to fit the program.
  explicit PlanModules(const EtRecord* record);

  /// The deepest module that holds all that the instruction runs.
  std::optional<std::string> of_instruction(const ProgramMethod& method, InstructionId id);
  /// One per node of a call's blob, if that could be read.
  std::vector<std::optional<std::string>> of_blob_nodes(const ProgramMethod& method, InstructionId id);
  /// Of the node that computes the argument `value`, where the blob shows that; else of the instruction.
  std::optional<std::string> of_result(const ProgramMethod& method, InstructionId id, SlotId value);

 private:
  struct IndexedMethod {
    const Method* method = nullptr;
    NodesByHandle nodes;
    /// Worked out when first needed.
    std::optional<Placement> placement;
  };

  /// For a blob without handles, whose backend finds its nodes by order.
  std::vector<std::optional<std::string>> of_aligned_nodes(const ProgramMethod& method, InstructionId id);
  /// In the graph's order.
  std::vector<const Node*> nodes_of(const ProgramMethod& method, InstructionId id);

  std::unordered_map<std::string_view, IndexedMethod> methods_;
  /// For the call that `of_result` was last asked about.
  const Instruction* last_call_ = nullptr;
  std::unordered_map<SlotId, std::optional<std::string>> last_results_;
};

}  // namespace etinspect
