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

  /// `values` are what one execution of an instruction logged, or the method's results. Fills an empty
  /// `unnamed_taps` if they seem to have taps that no program describes.
  void name(std::vector<LinkedValue>& values, std::string& unnamed_taps) const;

 private:
  /// The values that cross the edge of some nodes.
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
