#include "numerics/recorded_inputs.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

void add_arguments(std::vector<RunValues>& runs, const Timings& timings, const NpzReader& arguments) {
  // A run's own number starts again for each method and skips what --runs leaves out.
  std::map<const Run*, std::size_t> positions;
  for (const Run& run : timings.runs) {
    if (timings.is_execute_call(run)) positions.emplace(&run, positions.size());
  }
  for (RunValues& run : runs) {
    const auto position = positions.find(run.run.run);
    if (position == positions.end() || run.block->planned == nullptr) continue;
    for (std::size_t i = 0; i < run.block->planned->inputs.size(); ++i)
      run.saved_inputs.push_back(arguments.find(fmt::format("{}/{}", position->second, i)));
  }
}

/// The results of another input are the same values of the graph as those of the logged run, `first`.
RunValues run_of_saved_results(const RunValues& first, std::size_t number, const RecordedInputs& recorded) {
  const NamedInput& input = recorded.index.inputs[number];
  if (!recorded.results) fail("the results of the input {} are missing; record again", input.name);
  RunValues run{.run = first.run, .block = first.block, .input = input, .has_only_saved_results = true};
  run.run.number = number;
  run.values =
      filtered(first.values, [](const LinkedValue& value) { return value.role == ValueRole::kResult; });
  for (LinkedValue& result : run.values) {
    result.tensor = recorded.results->find(fmt::format("{}/output_{}", number, result.index));
    if (!result.tensor)
      fail("{}: lacks result {} of the input {}; record again", recorded.results->name(), result.index,
           input.name);
    result.layout = result.tensor->layout();
    result.tensor->storage().release_pages();
  }
  return run;
}

}  // namespace

void add_recorded_inputs(std::vector<RunValues>& runs, const Profile& profile,
                         const RecordedInputs& recorded) {
  if (recorded.arguments) add_arguments(runs, *profile.timings, *recorded.arguments);
  for (const std::string& omission : recorded.index.omissions)
    runs.front().omissions.push_back(
        fmt::format("In {} some inner values are {}", profile.timings->dumps.front().name, omission));
  if (recorded.index.inputs.empty()) return;
  runs.front().input = recorded.index.inputs.front();
  for (std::size_t number = 1; number < recorded.index.inputs.size(); ++number)
    runs.push_back(run_of_saved_results(runs.front(), number, recorded));
}

}  // namespace etinspect
