#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/place/placement.h"
#include "link/profile.h"

namespace etinspect {

/// Where each node of a method runs.
struct Delegation {
  struct NodePlace {
    const Node* node = nullptr;
    std::vector<InstructionId> instructions;
    std::optional<std::string> backend;
    /// True if the files leave open whether it runs inside a delegate.
    bool is_undecided = false;
  };
  struct Delegated {
    std::string backend;
    std::size_t partitions = 0;
    std::size_t nodes = 0;
  };
  struct Kernels {
    std::string op;
    std::size_t nodes = 0;
  };

  struct KernelCalls {
    /// Empty if the call may be any of several nodes with different operators.
    std::string op;
    std::size_t calls = 0;
  };

  const Method* method = nullptr;
  std::vector<NodePlace> nodes;
  std::vector<Delegated> delegated;
  /// The commonest first.
  std::vector<Kernels> not_delegated;
  /// The kernel calls that the nodes of `not_delegated` became, the commonest first. There are fewer calls
  /// than nodes where passes fused nodes after the graph was saved, as Cortex-M's do. A .pte gives the fused
  /// kernels' names.
  std::vector<KernelCalls> kernel_calls;
  std::size_t undecided = 0;
  std::size_t without_instruction = 0;
  /// The backend of each delegate call.
  std::map<InstructionId, std::string> delegate_calls;
};

/// `profile` holds runs that may be of this method, and `planned` is the method in the .pte. Both have kernel
/// names, which place nodes that the ETRecord alone cannot. Either may be null.
Delegation delegation_of(const Method& method, const Profile* profile = nullptr,
                         const ProgramMethod* planned = nullptr);

}  // namespace etinspect
