#pragma once

#include <set>

#include "model/program.h"
#include "model/recording.h"
#include "ops/sizes/kernel_sizes.h"

namespace etinspect {

/// A method's plan with the real shapes of one call, where a .pte stores only the upper bounds of dynamic
/// shapes. The shapes are propagated from the inputs through each instruction, as the runtime does.
class SizedPlan {
 public:
  /// Shapes that the method cannot take leave its dynamic sizes unknown.
  SizedPlan(const ProgramMethod& method, const InputShapes& shapes);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// Null unless the size of everything that the instruction reads and writes is known. That fails after a
  /// kernel without a rule, a size that depends on data, or a delegate other than XNNPACK.
  [[nodiscard]] const Instruction* find(InstructionId id) const {
    return sized_.contains(id) ? plan_.find(id) : nullptr;
  }

 private:
  void set_inputs(const ProgramMethod& method, const InputShapes& shapes);
  void set_sizes(SlotId id, const Sizes& sizes);
  void run_kernel(const Instruction& kernel);
  bool run_delegate(Instruction& call, const Plan& original);

  Plan plan_;
  KnownDistances distances_;
  std::set<InstructionId> sized_;
};

}  // namespace etinspect
