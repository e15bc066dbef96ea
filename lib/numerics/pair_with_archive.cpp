#include <optional>
#include <set>
#include <string>
#include <vector>

#include "numerics/pairer.h"
#include "numerics/pairing.h"
#include "numerics/tensor_survey.h"

namespace etinspect {

Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive) {
  Pairer pairer(side, archive.name());
  const RunValues& run = side.runs.back();
  const Graph* graph = run.graph();
  const std::vector<std::string> saved_as = archive_keys(run);
  std::set<std::string> used;
  TensorList inputs;
  for (const ValueId input : graph == nullptr ? std::vector<ValueId>() : graph->user_inputs) {
    inputs.push_back(archive.find(*used.insert(graph->values[input].name).first));
  }
  pairer.compare_inputs(known_inputs(run, representative_inputs(side)), inputs);
  for (std::size_t i = 0; i < run.values.size(); ++i) {
    const LinkedValue& value = run.values[i];
    std::vector<std::string> keys = {saved_as[i].empty() ? *value.name : saved_as[i]};
    used.insert(keys.front());
    if (value.role == ValueRole::kInput) continue;
    if (value.value && !keys.front().starts_with("instruction_")) {
      // An archive from the float model has the value under its name before quantization.
      keys.push_back(graph->values[*value.value].name);
      keys.push_back(graph->values[before_quantization(*graph, *value.value)].name);
    }
    std::optional<Tensor> expected;
    for (auto key = keys.begin(); key != keys.end() && !expected; ++key)
      expected = archive.find(*used.insert(*key).first);
    if (expected) {
      pairer.pair_plain(run, value, *expected);
    } else {
      // An archive may hold only some layers, but that excuses no NaN in a result.
      pairer.leave(value, value.name ? "the archive does not have it" : why_unnamed(run),
                   value.role == ValueRole::kResult && stats_of(*value.tensor).nan_count > 0);
    }
  }
  for (const std::string& key : archive.keys()) {
    if (!used.contains(key))
      pairer.leave_theirs(key, "only the archive has it: it is inside a delegate, a view, or unnamed here");
  }
  return pairer.finish();
}

}  // namespace etinspect
