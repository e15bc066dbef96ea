#include "link/run_selection.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

BlockKind kind_of(const Run& run, const Calls& calls, bool dump_has_calls) {
  if (run.part == Run::Part::kSteps) return BlockKind::kOther;
  if (calls.layout.name == kLoadBlock) return BlockKind::kLoad;
  if (calls.layout.name != kInferenceBlock) return BlockKind::kOther;
  if (!calls.execute) return BlockKind::kFailedInference;
  // LLM runners call methods such as get_max_seq_len, which return a constant without an instruction.
  return dump_has_calls && calls.by_instruction.empty() ? BlockKind::kOther : BlockKind::kInference;
}

std::optional<std::string> label_of(const std::vector<LabelledSlice>& labels, std::size_t number,
                                    std::size_t count, std::string_view option) {
  std::optional<std::string> found;
  for (const LabelledSlice& each : labels) {
    if (!each.slice.selects(number, count)) continue;
    if (found && found != each.label)
      fail("{}: inference {} is both '{}' and '{}'", option, number, *found, each.label);
    found = each.label;
  }
  return found;
}

void select_from_dump(std::span<const Run> runs, const std::vector<Calls>& calls,
                      const RunSelection& selection, std::vector<LabelledRun>& selected) {
  const bool has_calls =
      std::ranges::any_of(runs, [&](const Run& run) { return calls[run.layout].has_calls; });
  const auto inferences = static_cast<std::size_t>(std::ranges::count_if(
      runs, [&](const Run& run) { return is_inference(kind_of(run, calls[run.layout], has_calls)); }));
  std::size_t next_inference = 0;
  std::size_t next_load = 0;
  for (const Run& run : runs) {
    LabelledRun labelled{&run, kind_of(run, calls[run.layout], has_calls)};
    if (labelled.kind == BlockKind::kLoad) labelled.number = next_load++;
    if (is_inference(labelled.kind)) {
      labelled.number = next_inference++;
      if (!selection.runs.selects(labelled.number, inferences)) continue;
      labelled.method = label_of(selection.methods, labelled.number, inferences, "--method");
      labelled.phase = label_of(selection.phases, labelled.number, inferences, "--phase");
    }
    selected.push_back(std::move(labelled));
  }
}

}  // namespace

std::vector<LabelledRun> select_runs(const Timings& timings, const std::vector<Calls>& calls,
                                     const RunSelection& selection, Health& health) {
  std::vector<LabelledRun> selected;
  for (auto first = timings.runs.begin(); first != timings.runs.end();) {
    const auto last =
        std::find_if(first, timings.runs.end(), [&](const Run& run) { return run.dump != first->dump; });
    select_from_dump({first, last}, calls, selection, selected);
    first = last;
  }
  for (const LabelledRun& run : selected) {
    const Calls& ran = calls[run.run->layout];
    health.logged_values |= run.run->logged_intermediates;
    if (run.run->part == Run::Part::kSteps) {
      health.stepped.insert(run.run->dump);
    } else if (run.kind == BlockKind::kOther && ran.layout.name == kInferenceBlock) {
      ++health.constant_calls;
    } else if (run.kind == BlockKind::kFailedInference) {
      health.failed_runs.push_back({run.run->dump, run.number});
      if (!ran.by_instruction.empty())
        health.failed_runs.back().instruction = ran.by_instruction.rbegin()->first;
    }
  }
  const auto executes = [&](const Run& run) { return timings.is_execute_call(run); };
  if (std::ranges::none_of(selected, is_inference, &LabelledRun::kind) &&
      std::ranges::any_of(timings.runs, executes)) {
    fail("{}: --runs or --warmup leaves no inference", timings.dumps.front().name);
  }
  return selected;
}

}  // namespace etinspect
