#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "numerics/metrics.h"
#include "numerics/values.h"

namespace etinspect {

struct TensorStats {
  /// Of the finite elements; null if there are none.
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> mean;
  std::uint64_t nan_count = 0;
  std::uint64_t inf_count = 0;
};

TensorStats stats_of(const Operand& operand);

struct TensorSurvey {
  struct Entry {
    const RunValues* run = nullptr;
    const LinkedValue* value = nullptr;
    /// Null without a debug buffer. A tap (see taps.h) is dequantized first.
    std::optional<TensorStats> stats;
  };
  /// In the order logged.
  std::vector<Entry> entries;
  /// The position of the first entry with a NaN, among those that something reads.
  std::optional<std::size_t> first_nan;
};

TensorSurvey survey_tensors(const std::vector<RunValues>& runs);

/// The nodes that may have made the first NaN: those between it and the earlier logged values.
std::vector<const Node*> nan_suspects(const TensorSurvey::Entry& first);

/// Adds a note if the first NaN may have come in with the method's inputs.
void note_nan_from_inputs(const TensorSurvey& survey, Diagnostics& diagnostics);

/// Whether a value that something reads has a NaN. A dump whose debug buffer may be another dump's is
/// ignored, since arbitrary bytes can read as NaN.
bool has_certain_nan(const TensorSurvey& survey, const std::vector<RunValues>& runs);

/// A run's tensors by name, with taps dequantized. One that has no name, or is inside control flow, is keyed
/// by its instruction.
std::map<std::string, Tensor> named_tensors(const RunValues& run);

/// The key of each of the run's values in `named_tensors`; empty for a copy of an earlier value.
std::vector<std::string> archive_keys(const RunValues& run);

}  // namespace etinspect
