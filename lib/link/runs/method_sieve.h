#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "link/place/method_linker.h"

namespace etinspect {

/// Sets aside the methods that a layout plainly did not run, so that a file with hundreds of methods is not
/// linked once for each pair of a method and a layout.
class MethodSieve {
 public:
  MethodSieve() = default;
  explicit MethodSieve(std::vector<Candidate> methods);

  [[nodiscard]] const std::vector<Candidate>& all() const { return methods_; }

  [[nodiscard]] bool has(const std::string& name) const;

  /// Those whose length fits, and that no kernel contradicts.
  std::vector<Candidate> likely(const Calls& calls);

 private:
  struct Outline {
    /// A complete run reaches it.
    InstructionId last = 0;
    /// Of the nodes under each instruction's handles.
    std::map<InstructionId, std::set<std::string_view>> ops;
    /// Of the nodes under no instruction's handles, which an unmapped kernel may be.
    std::set<std::string_view> spare_ops;
  };

  static Outline outline_of(const Candidate& method);
  [[nodiscard]] bool admits(std::size_t method, InstructionId id, std::string_view kernel) const;

  std::vector<Candidate> methods_;
  std::vector<Outline> outlines_;
  /// For a kernel at an instruction, whether each method admits it.
  std::map<std::pair<InstructionId, std::string_view>, std::vector<char>> verdicts_;
};

}  // namespace etinspect
