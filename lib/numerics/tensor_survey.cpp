#include "numerics/tensor_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include "base/numbers.h"
#include "base/parallel.h"

namespace etinspect {
namespace {

struct Tally {
  double min = kInfinity;
  double max = -kInfinity;
  double sum = 0;
  std::uint64_t count = 0;

  void add(double value) {
    min = value < min ? value : min;
    max = value > max ? value : max;
    sum += value;
  }

  void merge(const Tally& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    sum += other.sum;
    count += other.count;
  }
};

/// Several tallies run side by side, so that no addition waits for the one before it.
Tally tally_of(std::span<const double> values) {
  std::array<Tally, 4> lanes;
  std::size_t at = 0;
  for (; at + lanes.size() <= values.size(); at += lanes.size()) {
    lanes[0].add(values[at]);
    lanes[1].add(values[at + 1]);
    lanes[2].add(values[at + 2]);
    lanes[3].add(values[at + 3]);
  }
  Tally all{.count = values.size()};
  for (; at < values.size(); ++at) all.add(values[at]);
  for (const Tally& lane : lanes) all.merge(lane);
  return all;
}

}  // namespace

TensorStats stats_of(const Tensor& tensor) {
  const Tensor flat = tensor.in_memory_order();
  ElementReader reader(flat);
  TensorStats stats;
  Tally finite;
  for (std::span<double> piece = reader.next(); !piece.empty(); piece = reader.next()) {
    Tally tally = tally_of(piece);
    // A NaN or an infinity shows in the sum, so only such a piece is looked at again.
    if (!std::isfinite(tally.sum)) {
      const auto nans = static_cast<std::size_t>(
          std::ranges::count_if(piece, [](double value) { return std::isnan(value); }));
      const auto dropped =
          static_cast<std::size_t>(piece.end() - std::remove_if(piece.begin(), piece.end(), [](double value) {
                                     return !std::isfinite(value);
                                   }));
      stats.nan_count += nans;
      stats.inf_count += dropped - nans;
      tally = tally_of(piece.first(piece.size() - dropped));
    }
    finite.merge(tally);
  }
  if (finite.count == 0) return stats;
  return {finite.min, finite.max, finite.sum / static_cast<double>(finite.count), stats.nan_count,
          stats.inf_count};
}

TensorSurvey survey_tensors(const std::vector<RunValues>& runs) {
  TensorSurvey survey;
  std::uint64_t elements = 0;
  for (const RunValues& run : runs) {
    for (const LinkedValue& value : run.values) {
      survey.entries.push_back({&run, &value});
      elements += value.tensor ? value.tensor->count() : 0;
    }
  }
  constexpr std::size_t kElementsWorthAThread = 1'000'000;
  parallel_for(survey.entries.size(), worker_count(elements, kElementsWorthAThread), [&](std::size_t i) {
    if (const auto& tensor = survey.entries[i].value->tensor) survey.entries[i].stats = stats_of(*tensor);
  });
  const auto first = std::ranges::find_if(survey.entries, [](const TensorSurvey::Entry& entry) {
    return entry.stats && entry.stats->nan_count > 0;
  });
  if (first != survey.entries.end()) survey.first_nan = first - survey.entries.begin();
  return survey;
}

bool has_certain_nan(const TensorSurvey& survey, const std::vector<RunValues>& runs) {
  std::set<std::uint32_t> doubtful;
  for (const RunValues& run : runs) {
    if (!run.doubt.empty()) doubtful.insert(run.run.run->dump);
  }
  return std::ranges::any_of(survey.entries, [&](const TensorSurvey::Entry& entry) {
    return entry.stats && entry.stats->nan_count > 0 && !doubtful.contains(entry.run->run.run->dump);
  });
}

std::vector<std::string> archive_keys(const RunValues& run) {
  std::vector<std::string> keys;
  std::map<std::string, int> uses;
  for (const LinkedValue& value : run.values) {
    const bool is_in_subgraph = !value.location.nodes.empty() &&
                                value.location.nodes.front()->subgraph != 0 &&
                                value.role != ValueRole::kResult;
    std::string key = value.name.value_or(fmt::format("{}_{}", name_of(value.role), value.index));
    // Names repeat between subgraphs.
    if (!value.name || is_in_subgraph)
      key = fmt::format("instruction_{}_{}", value.instruction.value_or(0), key);
    const int earlier = uses[key]++;
    keys.push_back(earlier == 0                    ? key
                   : value.name && !is_in_subgraph ? ""
                                                   : fmt::format("{}.{}", key, earlier));
  }
  return keys;
}

std::map<std::string, Tensor> named_tensors(const RunValues& run) {
  const std::vector<std::string> keys = archive_keys(run);
  std::map<std::string, Tensor> tensors;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i].empty() && run.values[i].tensor) tensors.emplace(keys[i], *run.values[i].tensor);
  }
  return tensors;
}

}  // namespace etinspect
