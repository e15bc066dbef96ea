#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"
#include "numerics/debug_buffer.h"

namespace etinspect {

enum class ValueRole { kInput, kOutput, kResult };
std::string_view name_of(ValueRole role);

/// A logged tensor or scalar, and what it is in the graph.
struct LinkedValue {
  ValueRole role = ValueRole::kOutput;
  std::optional<InstructionId> instruction;
  std::optional<std::string> delegate_id;
  /// Its position among its instruction's inputs or outputs, or among the results.
  std::size_t index = 0;
  TensorLayout layout;
  /// Null without a debug buffer.
  std::optional<Tensor> tensor;

  /// Null when it cannot be told which of several values it is.
  std::optional<std::string> name;
  std::optional<ValueId> value;
  /// Of the node that made it, or of all that can have.
  Location location;
  /// True for an output of a delegate call, whose inner values are hidden.
  bool from_delegate = false;
};

struct RunValues {
  SelectedRun run;
  const Block* block = nullptr;
  /// The bundled input's index; null if none was loaded.
  std::optional<int> test_case;
  std::vector<LinkedValue> values;
  /// Names the debug buffer, and why it may not hold this run's values; else empty.
  std::string doubt;

  /// False for a call that only returns a constant.
  [[nodiscard]] bool is_inference() const { return etinspect::is_inference(block->kind); }
  /// Null without a record, or when several methods fit.
  [[nodiscard]] const Graph* graph() const {
    return block->symbols == nullptr ? nullptr : &block->symbols->graph;
  }
};

/// The selected runs that logged values. Without `buffer`, each dump's own is used if it came with one.
/// Fails if no value was logged, or if the buffer cannot be the dump's.
std::vector<RunValues> link_values(const Profile& profile, const std::optional<DebugBuffer>& buffer);

/// The profile's warnings, and the doubts about its buffers.
Warnings warnings_of(const Profile& profile, const std::vector<RunValues>& runs);

/// Why a gate on these values could pass on something that it did not see; empty if it cannot.
std::string why_unmeasured(const Profile& profile, const std::vector<RunValues>& runs);

/// Fails unless the tensors' elements are at hand.
void require_data(const Profile& profile, const std::vector<RunValues>& runs);

}  // namespace etinspect
