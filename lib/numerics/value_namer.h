#pragma once

#include <map>
#include <span>
#include <vector>

#include "numerics/values.h"

namespace etinspect {

/// Finds out which value of the graph each logged tensor of a block's runs is.
class ValueNamer {
 public:
  explicit ValueNamer(const Block& block);

  /// Names `values`, which are what one execution of an instruction logged, or the method's
  /// results. If they seem to include taps that no program describes, it says so in `unnamed_taps`,
  /// unless that is set already.
  void name(std::vector<LinkedValue>& values, std::string& unnamed_taps) const;

 private:
  /// The values that enter or leave a set of nodes, such as a partition.
  struct Boundary {
    std::vector<ValueId> inputs;
    /// A partition usually holds its own weights, but may be passed some.
    std::vector<ValueId> constants;
    std::vector<ValueId> outputs;
  };

  [[nodiscard]] bool admits(ValueId value, const LinkedValue& logged) const;
  [[nodiscard]] Boundary boundary_of(const Location& nodes) const;
  void name_results(std::span<LinkedValue> values) const;
  void name_kernel_outputs(std::span<LinkedValue> values, const Location& location) const;
  void name_delegate_call(std::vector<LinkedValue>& values, InstructionId instruction,
                          std::string& unnamed_taps) const;
  void name_backend_values(std::span<LinkedValue> values, InstructionId instruction) const;
  void bind_by_type(std::span<LinkedValue> values, const std::vector<ValueId>& candidates,
                    bool are_in_order) const;

  const Block& block_;
  /// Null without an ETRecord.
  const Graph* graph_;
  std::map<InstructionId, const Row*> calls_;
};

}  // namespace etinspect
