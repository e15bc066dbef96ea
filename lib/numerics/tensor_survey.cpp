#include "numerics/tensor_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include "base/diagnostic_kinds.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/text.h"
#include "numerics/dataflow.h"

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

/// For each value of the graph, whether the entry's run logged it earlier.
std::vector<bool> logged_before(const TensorSurvey::Entry& entry) {
  std::vector<bool> logged(entry.run->graph()->values.size());
  for (const LinkedValue* earlier = entry.run->values.data(); earlier != entry.value; ++earlier) {
    if (earlier->value) logged[*earlier->value] = true;
  }
  return logged;
}

bool has_nan_that_matters(const TensorSurvey::Entry& entry) {
  return entry.stats && entry.stats->nan_count > 0 && is_read(*entry.run, *entry.value);
}

}  // namespace

TensorStats stats_of(const Operand& operand) {
  const Tensor flat = operand.tensor.in_memory_order();
  ElementReader reader(flat);
  TensorStats stats;
  Tally finite;
  for (std::span<double> piece = next_values(reader, operand); !piece.empty();
       piece = next_values(reader, operand)) {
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
    TensorSurvey::Entry& entry = survey.entries[i];
    const std::optional<Tensor>& tensor = entry.value->tensor;
    if (!tensor) return;
    entry.stats = stats_of({*tensor, entry.value->quantization});
    if (entry.run->has_only_saved_results) tensor->storage().release_pages();
  });
  const auto first = std::ranges::find_if(survey.entries, has_nan_that_matters);
  if (first != survey.entries.end()) survey.first_nan = first - survey.entries.begin();
  return survey;
}

std::vector<const Node*> nan_suspects(const TensorSurvey::Entry& first) {
  const Graph* graph = first.run->graph();
  if (graph == nullptr || !first.value->value) return first.value->location.nodes;
  if (first.value->role == ValueRole::kOutput && !first.value->from_delegate && !first.value->delegate_id)
    return first.value->location.nodes;
  return nodes_since(*graph, *first.value->value, logged_before(first));
}

void note_nan_from_inputs(const TensorSurvey& survey, Diagnostics& diagnostics) {
  if (!survey.first_nan) return;
  const TensorSurvey::Entry& first = survey.entries[*survey.first_nan];
  const Graph* graph = first.run->graph();
  if (graph == nullptr) {
    if (&first == survey.entries.data() || (&first - 1)->run != first.run) {
      diagnostics.add(coded("unchecked-inputs"),
                      "The first NaN is in the first value of its run, so it may have come in with an input");
    }
    return;
  }
  // A view logs nothing, so a kernel may read an input through one.
  const std::vector<const Node*> readers =
      first.value->value ? nodes_since(*graph, *first.value->value, logged_before(first))
                         : first.value->location.nodes;
  const TensorList inputs = known_inputs(*first.run);
  for (const std::size_t position : inputs_read_by(*graph, readers)) {
    const Value& input = graph->values[graph->user_inputs[position]];
    const std::optional<Tensor> known = position < inputs.size() ? inputs[position] : std::nullopt;
    if (known && stats_of({*known}).nan_count > 0) {
      diagnostics.add(
          coded("unchecked-inputs"),
          fmt::format("The method's input {} already holds NaN, so no layer made the first", input.name));
    } else if (!known && input.type && is_floating(input.type->dtype)) {
      diagnostics.add(
          coded("unchecked-inputs"),
          fmt::format("The first NaN is made from the method's input {}, which was not logged. Before "
                      "you blame the layer, check that the input holds no NaN",
                      input.name));
    }
  }
}

bool has_certain_nan(const TensorSurvey& survey, const std::vector<RunValues>& runs) {
  std::set<std::uint32_t> doubtful;
  for (const RunValues& run : runs) {
    if (!run.doubtful_buffer.empty()) doubtful.insert(run.run.run->dump);
  }
  return std::ranges::any_of(survey.entries, [&](const TensorSurvey::Entry& entry) {
    return has_nan_that_matters(entry) && !doubtful.contains(entry.run->run.run->dump);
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
    // Add the instruction to a key that is not unique without it. Names repeat between subgraphs.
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
    const LinkedValue& value = run.values[i];
    if (keys[i].empty() || !value.tensor) continue;
    tensors.emplace(keys[i],
                    value.quantization ? dequantized({*value.tensor, value.quantization}) : *value.tensor);
  }
  return tensors;
}

}  // namespace etinspect
