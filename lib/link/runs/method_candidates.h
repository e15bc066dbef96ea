#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "link/place/method_linker.h"

namespace etinspect {

/// The methods of an ETRecord or a program, with a quick test for those that a run cannot have executed.
/// Without it, a file with hundreds of methods would be linked in full for every method and every layout.
class MethodCandidates {
 public:
  MethodCandidates() = default;
  explicit MethodCandidates(std::vector<Candidate> methods);

  [[nodiscard]] const std::vector<Candidate>& all() const { return methods_; }

  [[nodiscard]] bool has(const std::string& name) const;

  /// The methods that are no longer than a complete run, and that none of its kernels contradicts.
  std::vector<Candidate> plausible_for(const Calls& calls);

 private:
  /// What the quick test needs to know about a method.
  struct Outline {
    /// The last instruction that every complete run reaches.
    InstructionId last = 0;
    /// For each instruction, the operators of the nodes that have its debug handles.
    std::map<InstructionId, std::set<std::string_view>> ops;
    /// The operators of the nodes that may belong to no listed instruction. A kernel that the ETRecord does
    /// not list can be any of them.
    std::set<std::string_view> unmapped_ops;
  };

  static Outline outline_of(const Candidate& method);
  [[nodiscard]] bool can_run(std::size_t method, InstructionId id, std::string_view kernel) const;

  std::vector<Candidate> methods_;
  std::vector<Outline> outlines_;
  /// Remembers `can_run` for each method, by the instruction and the kernel.
  std::map<std::pair<InstructionId, std::string_view>, std::vector<char>> can_run_kernel_;
};

}  // namespace etinspect
