#include "link/blocks.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

BlockKind kind_of(const Run& run, const Steps& steps, bool dump_has_calls) {
  if (run.part == Run::Part::kSteps) return BlockKind::kOther;
  if (steps.layout.name == kLoadBlock) return BlockKind::kLoad;
  if (steps.layout.name != kInferenceBlock) return BlockKind::kOther;
  if (!steps.execute) return BlockKind::kFailedInference;
  // LLM runners call methods such as get_max_seq_len, which return a constant without an instruction.
  return dump_has_calls && steps.by_instruction.empty() ? BlockKind::kOther : BlockKind::kInference;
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

void select_from_dump(std::span<const Run> runs, const std::vector<Steps>& steps,
                      const RunSelection& selection, std::vector<LabelledRun>& selected) {
  const bool has_calls =
      std::ranges::any_of(runs, [&](const Run& run) { return steps[run.layout].has_calls; });
  const auto inferences = static_cast<std::size_t>(std::ranges::count_if(
      runs, [&](const Run& run) { return is_inference(kind_of(run, steps[run.layout], has_calls)); }));
  std::size_t next_inference = 0;
  std::size_t next_load = 0;
  for (const Run& run : runs) {
    LabelledRun labelled{&run, kind_of(run, steps[run.layout], has_calls)};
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

std::vector<LabelledRun> select_runs(const Profile& profile, const std::vector<Steps>& steps,
                                     const RunSelection& selection, Warnings& warnings) {
  std::vector<LabelledRun> selected;
  for (auto first = profile.runs.begin(); first != profile.runs.end();) {
    const auto last =
        std::find_if(first, profile.runs.end(), [&](const Run& run) { return run.dump != first->dump; });
    select_from_dump({first, last}, steps, selection, selected);
    first = last;
  }
  std::size_t constant_getters = 0;
  for (const LabelledRun& run : selected) {
    const Steps& ran = steps[run.run->layout];
    if (run.run->part == Run::Part::kSteps) {
      warnings.add(warning::kSteppedRun, profile.dumps[run.run->dump].name +
                                             " ran instructions through Method::step, which marks no "
                                             "inference; they are in no latency, and --json lists them");
    } else if (run.kind == BlockKind::kOther && ran.layout.name == kInferenceBlock) {
      ++constant_getters;
    }
    if (run.kind != BlockKind::kFailedInference) continue;
    const std::string place = ran.by_instruction.empty()
                                  ? ""
                                  : fmt::format(" at instruction {}", ran.by_instruction.rbegin()->first);
    warnings.add(warning::kIncompleteRun,
                 fmt::format("{}: run {} is incomplete: it failed{}, and is kept out of the latency",
                             profile.dumps[run.run->dump].name, run.number, place));
  }
  if (constant_getters > 0) {
    warnings.add(warning::kEmptyRuns,
                 fmt::format("{} ran no instruction, as a constant getter does; not counted as inferences",
                             counted(constant_getters, "call")));
  }
  const auto executes = [&](const Run& run) { return profile.is_execute_call(run); };
  if (std::ranges::none_of(selected, is_inference, &LabelledRun::kind) &&
      std::ranges::any_of(profile.runs, executes)) {
    fail("{}: --runs or --warmup leaves no inference", profile.dumps.front().name);
  }
  return selected;
}

void settle_times(Block& block, Warnings& warnings) {
  for (Row& row : block.rows) {
    Ticks ticks = 0;
    std::uint64_t calls = 0;
    for (const Run* run : block.runs) {
      ticks += row.column->ticks[run->row];
      calls += row.column->calls_in(run->row);
    }
    row.total_ticks = static_cast<double>(ticks);
    row.total_calls = static_cast<double>(calls);
  }
  for (Row& row : block.rows) {
    row.summed &= row.parent ? block.rows[*row.parent].summed : block.kind != BlockKind::kFailedInference;
    if (!row.summed) continue;
    if (!row.parent) block.total_ticks += row.total_ticks;
    const auto self_ticks = [&] {
      double ticks = row.total_ticks;
      for (const std::size_t child : row.children)
        ticks -= block.rows[child].summed ? block.rows[child].total_ticks : 0;
      return ticks;
    };
    // An application's span around instructions counts them again, so such spans are the first to go.
    for (const bool only_spans : {true, false}) {
      if (self_ticks() >= 0) break;
      for (const std::size_t child : row.children)
        block.rows[child].summed &= only_spans && block.rows[child].kind != Kind::kOther;
      warnings.add(
          warning::kOverlappingEvents,
          fmt::format("the events inside {} add up to more than it took, so they overlap or use another "
                      "clock (see --backend-unit); they are left out of the sums",
                      row.event->name));
    }
    row.self_ticks = self_ticks();
  }
}

}  // namespace etinspect
