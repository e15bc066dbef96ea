// What feeds what in one method, across the borders of XNNPACK's partitions. The rules decide on causes from
// this, and need not know whether the .pte or the ETRecord gave it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/row.h"
#include "model/program.h"
#include "ops/operators.h"

namespace etinspect::advice {

class Dataflow {
 public:
  /// Positions among `tensors` and `steps`.
  using TensorId = std::uint32_t;
  using StepId = std::uint32_t;

  struct Tensor {
    enum class Origin {
      kComputed,
      kInput,
      /// Stored in the file, and never written.
      kWeight,
      /// A buffer that keeps its value from call to call, such as a KV cache.
      kState,
    };

    Origin origin = Origin::kComputed;
    DType dtype = DType::kUnknown;
    /// Dynamic sizes are at their bounds. Empty for a scalar, and if a size is unknown.
    Sizes shape;
    std::optional<StepId> producer;
    std::vector<StepId> users;
    bool is_dynamic = false;
    bool is_result = false;
    /// Something other than its producer writes to it.
    bool is_overwritten = false;
    /// A weight, or computed from weights alone.
    bool is_constant = false;
    /// Its scale is chosen in each run.
    bool is_dynamically_quantized = false;

    [[nodiscard]] double elements() const;
    [[nodiscard]] double bytes() const;
  };

  /// A kernel, a node of an XNNPACK blob, a call of another delegate, or a node of the ETRecord.
  struct Step {
    /// As ATen calls it: "addmm". Empty for a delegate call, and for an unknown node of a blob.
    std::string_view op;
    Family family = Family::kUnknown;
    std::vector<TensorId> reads;
    std::vector<TensorId> writes;
    /// From a .pte.
    InstructionId instruction_id = 0;
    const Instruction* instruction = nullptr;
    std::optional<std::uint32_t> blob_node;
    /// From an ETRecord.
    const Node* node = nullptr;
    /// It gives the same result in every run, and so could have run at export.
    bool is_constant = false;
  };

  explicit Dataflow(const ProgramMethod& method);
  explicit Dataflow(const Graph& graph);

  /// Only if it was made from a .pte.
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  /// The step that an event ran; null if that is not known.
  [[nodiscard]] const Step* step_of(const Row& row) const;
  /// Those of one instruction of the .pte.
  [[nodiscard]] std::vector<const Step*> steps_of(InstructionId id) const;

  /// Each is an empty tensor if the step has none.
  [[nodiscard]] const Tensor& input(const Step& step, std::size_t index = 0) const;
  [[nodiscard]] const Tensor& output(const Step& step) const;
  [[nodiscard]] const Step* producer(const Tensor& tensor) const;
  /// The numbers of an argument that is no tensor, by its name and its position in ATen's signature. An
  /// ETRecord leaves out an argument that has its default.
  [[nodiscard]] std::vector<double> numbers(const Step& step, std::string_view name,
                                            std::size_t position) const;

  /// Follows `tensor` back through transposes and views.
  [[nodiscard]] const Tensor& source_of(const Tensor& tensor) const;
  /// Whether `tensor`, or a transpose or view of it, is one of the method's results.
  [[nodiscard]] bool becomes_result(const Tensor& tensor) const;
  /// The second operand of a convolution or a matrix product.
  [[nodiscard]] const Tensor& weight_of(const Step& layer) const;
  /// True for a convolution or `mm` whose weight is computed from constants in every run.
  [[nodiscard]] bool has_computed_weight(const Step& layer) const;

  std::vector<Tensor> tensors;
  /// In execution order.
  std::vector<Step> steps;

 private:
  void add_step(Step step);
  void add_blob(InstructionId id, const Instruction& call);
  void find_constants(const std::vector<bool>& may_be_constant);

  const Plan* plan_ = nullptr;
  const Graph* graph_ = nullptr;
  std::unordered_map<InstructionId, StepId> first_steps_;
};

/// True for a transpose or a view.
inline bool rearranges(const Dataflow::Step& step) {
  return step.family == Family::kTranspose || step.family == Family::kReshape;
}

}  // namespace etinspect::advice
