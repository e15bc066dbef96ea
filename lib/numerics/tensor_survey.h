#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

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

TensorStats stats_of(const Tensor& tensor);

struct TensorSurvey {
  struct Entry {
    const RunValues* run = nullptr;
    const LinkedValue* value = nullptr;
    /// Null without a debug buffer.
    std::optional<TensorStats> stats;
  };
  /// In the order logged.
  std::vector<Entry> entries;
  /// The position of the first entry with a NaN.
  std::optional<std::size_t> first_nan;
};

TensorSurvey survey_tensors(const std::vector<RunValues>& runs);

/// Foreign bytes can read as a NaN, so one counts only if nothing casts doubt on its dump's buffer.
bool has_certain_nan(const TensorSurvey& survey, const std::vector<RunValues>& runs);

/// A run's tensors by name. One that has no name of its own, or repeats one, is keyed by where it was logged.
std::map<std::string, Tensor> named_tensors(const RunValues& run);

/// The key of each of the run's values in `named_tensors`; empty for a copy of an earlier value.
std::vector<std::string> archive_keys(const RunValues& run);

}  // namespace etinspect
