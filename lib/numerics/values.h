#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"
#include "load/tensors/reference_values.h"
#include "load/tensors/values_index.h"
#include "numerics/debug_buffer.h"

namespace etinspect {

/// `kInput` is an input of a delegate call, `kOutput` an output of an instruction, and `kResult` an
/// output of the whole method.
enum class ValueRole { kInput, kOutput, kResult };
std::string_view name_of(ValueRole role);

/// A logged tensor or scalar, and which value of the graph it is.
struct LinkedValue {
  ValueRole role = ValueRole::kOutput;
  std::optional<InstructionId> instruction;
  std::optional<std::string> delegate_id;
  /// Its position among its instruction's inputs or outputs, or among the results.
  std::size_t index = 0;
  TensorLayout layout;
  /// Null without a debug buffer.
  std::optional<Tensor> tensor;

  /// Both are null if several of the graph's values fit. A result always has a name.
  std::optional<std::string> name;
  std::optional<ValueId> value;
  /// The location of the node that made it, or of all the nodes that may have.
  Location location;
  /// True if a delegate computed it, so that other nodes may have run since the last logged value.
  bool from_delegate = false;

  /// True for a value from inside a partition, which a tapped program logs: see taps.h.
  bool is_tap = false;
  /// How to dequantize a tap that holds integers.
  std::optional<Quantization> quantization;
  /// For the taps and outputs of a tapped call: the blob's node that computed it, and the graph nodes which
  /// that stands for, such as a convolution, its batch norm and its activation.
  const XnnNode* blob_node = nullptr;
  std::vector<const Node*> fused;

  /// Makes it the value `id` of `graph`.
  void bind(const Graph& graph, ValueId id, Link link);
};

/// The values of one call of a method.
struct RunValues {
  SelectedRun run;
  const Block* block = nullptr;
  /// The bundled input's index; null if none was loaded.
  std::optional<int> test_case;
  std::vector<LinkedValue> values;
  /// A message that says why the debug buffer may be another dump's; empty if nothing suggests that.
  std::string doubtful_buffer;
  /// A message if the run seems to have taps, which only the tapped .pte can name; otherwise empty.
  std::string unnamed_taps;
  /// Each says which inner values the recorder left out, and why.
  std::vector<std::string> omissions;

  /// The file that the recorder took the arguments from, if it was given any.
  std::optional<NamedInput> input;
  /// The method's arguments, if the recorder saved them.
  TensorList saved_inputs;
  /// True for an input of a set after the first. The dump does not have its run: the recorder saved its
  /// results.
  bool has_only_saved_results = false;

  /// False for a call that only returns a constant.
  [[nodiscard]] bool is_inference() const { return etinspect::is_inference(block->kind); }
  /// Null without an ETRecord, or when several methods fit.
  [[nodiscard]] const Graph* graph() const {
    return block->symbols == nullptr ? nullptr : &block->symbols->graph;
  }
};

/// The selected runs that logged values. Without `buffer`, each dump's own is used if it came with one.
/// Fails if no value was logged, or if the buffer cannot be the dump's.
std::vector<RunValues> link_values(const Profile& profile, const std::optional<DebugBuffer>& buffer);

/// The method's inputs as far as they are known: saved by the recorder, or logged by a delegate call.
TensorList known_inputs(const RunValues& run);

/// The profile's diagnostics, and those about its logged values.
Diagnostics diagnostics_of(const Profile& profile, const std::vector<RunValues>& runs);

/// Why a gate on these values cannot pass, since it would not see all that ran; empty if it can.
std::string why_unmeasured(const Profile& profile, const std::vector<RunValues>& runs);

/// Fails unless every tensor's elements were read from a debug buffer.
void require_data(const Profile& profile, const std::vector<RunValues>& runs);

}  // namespace etinspect
