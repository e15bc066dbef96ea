#include "link/runs/run_selection.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic_kinds.h"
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

/// Cuts `items`, which are in the order of the dumps, into each dump's stretch.
template <typename Item, typename DumpOf>
std::vector<std::span<Item>> stretches_by_dump(std::span<Item> items, DumpOf dump_of) {
  std::vector<std::span<Item>> stretches;
  while (!items.empty()) {
    const auto end = std::ranges::find_if(
        items, [&](const Item& item) { return dump_of(item) != dump_of(items.front()); });
    items = items.subspan(stretches.emplace_back(items.begin(), end).size());
  }
  return stretches;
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

void label_dump(std::span<const Run> runs, const std::vector<Calls>& calls, const RunSelection& selection,
                std::vector<LabelledRun>& selected) {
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
      labelled.is_selected = selection.runs.selects(labelled.number, inferences);
      labelled.method = label_of(selection.methods, labelled.number, inferences, "--method");
      labelled.phase = label_of(selection.phases, labelled.number, inferences, "--phase");
    }
    selected.push_back(std::move(labelled));
  }
}

/// Gives each method in each phase a number, since their inferences must not be pooled. Inferences are also
/// told apart by their instructions, unless the user named their method or a file confirmed it: the folders
/// of two models can both call theirs "forward".
class Workloads {
 public:
  explicit Workloads(const std::vector<Calls>& calls) : calls_(calls) {}

  std::size_t number_of(const LabelledRun& run) {
    const std::size_t shape = run.known_method() && run.recorded == nullptr ? 0 : shape_of(run.run->layout);
    return numbers_.try_emplace({run.known_method(), run.phase, shape}, numbers_.size()).first->second;
  }

 private:
  /// Equal for layouts that one method can have run.
  std::size_t shape_of(std::uint32_t layout) {
    const auto [entry, is_new] = shapes_.try_emplace(layout);
    if (!is_new) return entry->second;
    const auto alike = std::ranges::find_if(
        examples_, [&](std::uint32_t other) { return may_share_method(calls_[other], calls_[layout]); });
    entry->second = alike - examples_.begin();
    if (alike == examples_.end()) examples_.push_back(layout);
    return entry->second;
  }

  const std::vector<Calls>& calls_;
  std::vector<std::uint32_t> examples_;
  std::map<std::uint32_t, std::size_t> shapes_;
  std::map<std::tuple<std::optional<std::string>, std::optional<std::string>, std::size_t>, std::size_t>
      numbers_;
};

/// Deselects the first `warmup` inferences of each method and phase. The calls of one prompt count as one. A
/// failed run is never skipped, since that would hide the failure. If a dump has several methods or phases,
/// each keeps its last run, since an encoder may have run only once.
void skip_warmup(std::span<LabelledRun> dump, std::size_t warmup, Workloads& workloads) {
  using Repetition = std::vector<LabelledRun*>;
  std::map<std::size_t, std::vector<Repetition>> by_workload;
  for (LabelledRun& run : dump) {
    if (run.kind != BlockKind::kInference) continue;
    std::vector<Repetition>& repetitions = by_workload[workloads.number_of(run)];
    const bool continues_prompt = run.phase == kPrefill && run.request && !repetitions.empty() &&
                                  repetitions.back().back()->request == run.request;
    (continues_prompt ? repetitions.back() : repetitions.emplace_back()).push_back(&run);
  }
  for (const auto& [number, repetitions] : by_workload) {
    const std::size_t skipped = std::min(warmup, repetitions.size() - (by_workload.size() > 1 ? 1 : 0));
    for (const Repetition& repetition : std::span(repetitions).first(skipped)) {
      for (LabelledRun* run : repetition) run->is_selected = false;
    }
  }
}

void keep_only(std::vector<LabelledRun>& runs, const std::vector<std::string>& names) {
  std::set<std::string> known;
  const auto is_named = [&](const std::optional<std::string>& label) {
    if (label) known.insert(*label);
    return std::ranges::count(names, label) > 0;
  };
  std::erase_if(runs, [&](const LabelledRun& run) {
    const bool by_method = is_named(run.known_method());
    return !is_named(run.phase) && !by_method && run.kind == BlockKind::kInference;
  });
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    fail("--only: no method or phase '{}' ran; {}", name,
         known.empty() ? "--etrecord, --pte, --method or --phase names them"
                       : "there are " + join({known.begin(), known.end()}, ", "));
  }
}

void diagnose_selection(const std::vector<LabelledRun>& runs, const std::vector<Dump>& dumps,
                        Workloads& workloads, Diagnostics& diagnostics) {
  std::set<std::size_t> kept;
  std::map<std::pair<std::optional<std::string>, std::optional<std::string>>, std::size_t> pooled;
  std::vector<bool> has_inference(dumps.size());
  std::set<std::uint32_t> mixed;
  for (const LabelledRun& run : runs) {
    if (!run.is_selected || !is_inference(run.kind)) continue;
    has_inference[run.run->dump] = true;
    if (run.kind != BlockKind::kInference) continue;
    const std::size_t workload = *kept.insert(workloads.number_of(run)).first;
    if (pooled.try_emplace({run.known_method(), run.phase}, workload).first->second != workload)
      mixed.insert(run.run->dump);
  }
  for (const std::uint32_t dump : mixed) {
    diagnostics.add(coded("mixed-methods"),
                    dumps[dump].name +
                        " holds several methods or models, and their figures are pooled; --etrecord, --pte "
                        "or --method NAME=SLICE tells them apart");
  }
  for (const LabelledRun& run : runs) {
    if (run.is_selected || run.kind != BlockKind::kInference || !kept.insert(workloads.number_of(run)).second)
      continue;
    const std::string lost = run.known_method() || run.phase
                                 ? title_of(run.known_method(), run.phase)
                                 : fmt::format("the method of run {}", run.number);
    diagnostics.add(
        run.has_found_phase ? coded("unselected-phase") : coded("unselected-method"),
        fmt::format("the selection leaves no run of {}; use --warmup to skip cold runs, or --only to choose",
                    lost));
  }
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    if (!has_inference[i] && dumps[i].bytes.size() > 0)
      diagnostics.add(coded("no-inference"),
                      dumps[i].name + " holds no inference, or none that was selected");
  }
}

}  // namespace

std::vector<std::span<LabelledRun>> split_by_dump(std::span<LabelledRun> runs) {
  return stretches_by_dump(runs, [](const LabelledRun& run) { return run.run->dump; });
}

bool may_share_method(const Calls& a, const Calls& b) {
  if (!a.has_calls || !b.has_calls) return true;
  bool has_jump = false;
  std::size_t shared = 0;
  for (const auto& [id, call] : a.by_instruction) {
    const auto other = b.by_instruction.find(id);
    if (other == b.by_instruction.end()) continue;
    if (call.kind != other->second.kind || call.kernel_name != other->second.kernel_name) return false;
    has_jump |= call.kind == Framework::kJump;
    ++shared;
  }
  return has_jump || shared == std::max(a.by_instruction.size(), b.by_instruction.size());
}

std::vector<LabelledRun> label_runs(const Timings& timings, const std::vector<Calls>& calls,
                                    const RunSelection& selection) {
  std::vector<LabelledRun> runs;
  runs.reserve(timings.runs.size());
  for (const auto dump : stretches_by_dump(std::span(timings.runs), [](const Run& run) { return run.dump; }))
    label_dump(dump, calls, selection, runs);
  return runs;
}

std::vector<LabelledRun> select_runs(std::vector<LabelledRun> runs, const Timings& timings,
                                     const std::vector<Calls>& calls, const RunSelection& selection,
                                     Health& health, Diagnostics& diagnostics) {
  Workloads workloads(calls);
  if (selection.warmup > 0) {
    for (const std::span<LabelledRun> dump : split_by_dump(runs))
      skip_warmup(dump, selection.warmup, workloads);
  }
  if (!selection.only.empty()) keep_only(runs, selection.only);
  diagnose_selection(runs, timings.dumps, workloads, diagnostics);
  std::erase_if(runs, [](const LabelledRun& run) { return !run.is_selected; });
  for (const LabelledRun& run : runs) {
    const Calls& ran = calls[run.run->layout];
    health.logged_values |= run.run->logged_intermediates;
    if (run.run->part == Run::Part::kSteps) {
      diagnostics.add(coded("stepped-run"), timings.dumps[run.run->dump].name +
                                                " ran instructions through Method::step, which marks no "
                                                "inference; they are in no latency, and --json lists them");
    } else if (run.kind == BlockKind::kOther && ran.layout.name == kInferenceBlock) {
      ++health.constant_calls;
    } else if (run.kind == BlockKind::kFailedInference) {
      health.failed_runs.push_back({run.run->dump, run.number});
    }
  }
  const auto executes = [&](const Run& run) { return timings.is_execute_call(run); };
  if (std::ranges::none_of(runs, is_inference, &LabelledRun::kind) &&
      std::ranges::any_of(timings.runs, executes)) {
    fail("{}: --runs or --warmup leaves no inference", timings.dumps.front().name);
  }
  return runs;
}

}  // namespace etinspect
