#include "link/linker.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "link/checks.h"
#include "link/join.h"
#include "link/method_linker.h"

namespace etinspect {
namespace {

Timebase timebase_of(const Profile& profile, const LinkOptions& options) {
  if (options.hertz) return {Unit::kCycles, options.hertz};
  if (options.tick_unit) return {*options.tick_unit};
  const Dump& first = profile.dumps.front();
  for (const Dump& dump : profile.dumps) {
    if (dump.tick_unit.value_or(Unit::kNs) != first.tick_unit.value_or(Unit::kNs)) {
      fail("{} and {} count ticks in different units; if they do not, say so with --tick-unit", first.name,
           dump.name);
    }
  }
  return {first.tick_unit.value_or(Unit::kNs)};
}

std::optional<std::string> only_backend(const Record& record) {
  std::set<std::string> backends;
  for (const Method& method : record.methods) {
    for (const auto& [id, instruction] : method.instructions) {
      if (instruction.backend) backends.insert(*instruction.backend);
    }
  }
  return backends.size() == 1 ? std::optional(*backends.begin()) : std::nullopt;
}

/// Contradicted instructions, then kernels that no node explains.
using Doubts = std::pair<std::size_t, std::size_t>;

/// What the record says about one layout.
struct Choice {
  std::vector<const Method*> methods;
  std::vector<Row> rows;
  Doubts doubts;
  /// Those of the first method.
  std::vector<InstructionId> contradicted;
  std::string misfit;
};

class Linker {
 public:
  Linker(Recording& recording, const std::vector<Steps>& steps, NestOptions options)
      : recording_(recording), steps_(steps), options_(std::move(options)) {
    if (recording.record) options_.only_backend = only_backend(*recording.record);
  }

  void add(const LabelledRun& run) {
    const Choice& choice = choose(run);
    std::optional<std::string> method = run.method;
    if (choice.methods.size() == 1) method = choice.methods.front()->name;
    const auto [entry, is_new] =
        blocks_.try_emplace({run.run->layout, run.kind, method, run.phase}, recording_.blocks.size());
    if (is_new) {
      Block block{steps_[run.run->layout].layout.name, run.kind, method, run.phase};
      if (choice.methods.size() == 1) block.symbols = choice.methods.front();
      block.rows = choice.rows;
      const auto root = std::ranges::find_if(block.rows, [&](const Row& row) {
        const Framework name = row.event->framework;
        return !row.parent &&
               (run.kind == BlockKind::kLoad ? name == Framework::kLoad || name == Framework::kInit
                                             : name == Framework::kExecute);
      });
      if (root != block.rows.end()) block.root = root - block.rows.begin();
      recording_.blocks.push_back(std::move(block));
    }
    std::vector<const Run*>& runs = recording_.blocks[entry->second].runs;
    recording_.runs.push_back({run.run, entry->second, runs.size(), run.number});
    runs.push_back(run.run);
  }

  /// Why some run fits no method; empty if all fit.
  [[nodiscard]] const std::string& misfit() const { return misfit_; }
  [[nodiscard]] bool some_run_fits() const { return some_run_fits_; }

 private:
  const Choice& choose(const LabelledRun& run) {
    const auto [entry, is_new] = choices_.try_emplace({run.run->layout, run.kind, run.method});
    Choice& choice = entry->second;
    if (!is_new) return choice;
    const Steps& steps = steps_[run.run->layout];
    if (recording_.record && (run.kind != BlockKind::kOther || !steps.by_instruction.empty())) {
      choice = run.method ? labelled_fit(run, steps) : best_fit(steps, methods());
      report(steps, run.kind, choice);
    }
    choice.rows =
        in_execution_order(choice.methods.empty() ? nest(steps, nullptr, options_) : std::move(choice.rows));
    return choice;
  }

  /// Pooling another method's runs under the label would make its latency wrong.
  [[nodiscard]] Choice labelled_fit(const LabelledRun& run, const Steps& steps) const {
    Choice labelled = best_fit(steps, {&*std::ranges::find(methods(), run.method, &Method::name), 1});
    if (!labelled.methods.empty() && labelled.doubts == Doubts()) return labelled;
    Choice best = best_fit(steps, methods());
    if (best.methods.empty()) return best;
    if (labelled.methods.empty() || (has_all_graphs() && best.doubts < labelled.doubts)) {
      fail(
          "--method: inference {} of {} ran '{}', not '{}'; give each method its slice, or leave --method "
          "out",
          run.number, recording_.profile->dumps[run.run->dump].name, best.methods.front()->name, *run.method);
    }
    return labelled;
  }

  [[nodiscard]] Choice best_fit(const Steps& steps, std::span<const Method> candidates) const {
    Choice choice;
    for (const Method& method : candidates) consider(steps, method, choice);
    return choice;
  }

  [[nodiscard]] const std::vector<Method>& methods() const { return recording_.record->methods; }

  /// A method without a graph raises no doubts, which is no sign that it ran.
  [[nodiscard]] bool has_all_graphs() const {
    return std::ranges::none_of(methods(), [](const Method& method) {
      return method.graph.nodes.empty() && !method.instructions.empty();
    });
  }

  void consider(const Steps& steps, const Method& method, Choice& choice) const {
    MethodLink link = steps.by_instruction.empty() ? MethodLink{.rows = nest(steps, &method, options_)}
                                                   : link_method(steps, method, options_);
    if (!link.misfit.empty()) {
      if (choice.misfit.empty()) choice.misfit = std::move(link.misfit);
      return;
    }
    // A method that fits without contradiction beats one that only nearly does.
    const Doubts doubts(link.contradicted.size(), has_all_graphs() ? link.foreign_kernels : 0);
    if (choice.methods.empty() || doubts < choice.doubts) {
      choice = {{&method}, std::move(link.rows), doubts, std::move(link.contradicted)};
    } else if (doubts == choice.doubts) {
      choice.methods.push_back(&method);
      for (std::size_t i = 0; i < link.rows.size(); ++i) {
        keep_agreed(choice.rows[i].symbol, link.rows[i].symbol);
        if (choice.rows[i].backend != link.rows[i].backend) choice.rows[i].backend.reset();
      }
    }
  }

  void report(const Steps& steps, BlockKind kind, const Choice& choice) {
    if (choice.methods.empty()) {
      if (misfit_.empty()) misfit_ = choice.misfit;
      return;
    }
    some_run_fits_ |= !steps.by_instruction.empty() && kind != BlockKind::kFailedInference;
    if (!choice.contradicted.empty()) {
      recording_.warnings.add(
          warning::kKernelMismatch,
          fmt::format("{} does not match the kernels of {}, first {}; they are left unlinked. Is it from "
                      "this export?",
                      recording_.record->name, counted(choice.contradicted.size(), "instruction"),
                      choice.contradicted.front()));
    }
    if (choice.methods.size() > 1 && kind == BlockKind::kInference) {
      std::vector<std::string> names;
      for (const Method* method : choice.methods) names.push_back(method->name);
      recording_.warnings.add(
          warning::kAmbiguousMethod,
          fmt::format("methods {} fit the same runs; say which ran with --method NAME[=SLICE]",
                      join(names, " and ")));
    }
  }

  using Label = std::optional<std::string>;

  Recording& recording_;
  const std::vector<Steps>& steps_;
  NestOptions options_;
  std::map<std::tuple<std::uint32_t, BlockKind, Label>, Choice> choices_;
  std::map<std::tuple<std::uint32_t, BlockKind, Label, Label>, std::size_t> blocks_;
  std::string misfit_;
  bool some_run_fits_ = false;
};

void add_blocks(Recording& recording, const std::vector<Steps>& steps, const std::vector<LabelledRun>& runs,
                const NestOptions& options) {
  const Recording unlinked = recording;
  Linker linker(recording, steps, options);
  for (const LabelledRun& run : runs) linker.add(run);
  if (!recording.record) return;
  const std::string& record = unlinked.record->name;
  const std::string& dump = recording.profile->dumps.front().name;
  if (linker.misfit().empty() || linker.some_run_fits()) {
    recording.warnings.add_all(recording.record->warnings);
    if (linker.misfit().empty()) return;
    recording.warnings.add(
        warning::kPartialRecord,
        fmt::format("some runs fit no method of {} ({}); they get no symbols", record, linker.misfit()));
    return;
  }
  recording = unlinked;
  recording.record = nullptr;
  recording.warnings.add(warning::kRecordMismatch,
                         fmt::format("{} is from another model or export than {}: {}. No symbols are shown",
                                     record, dump, linker.misfit()));
  add_blocks(recording, steps, runs, options);
}

}  // namespace

void check_method_names(const Record& record, const std::vector<LabelledSlice>& methods) {
  std::vector<std::string> names;
  for (const Method& method : record.methods) names.push_back(method.name);
  for (const LabelledSlice& method : methods) {
    if (std::ranges::count(names, method.label) == 0)
      fail("{}: has no method '{}'; it has {}", record.name, method.label, join(names, ", "));
  }
}

Recording link(std::shared_ptr<const Profile> profile, std::shared_ptr<const Record> record,
               const LinkOptions& options) {
  Recording recording{std::move(profile), std::move(record)};
  recording.timebase = timebase_of(*recording.profile, options);
  if (recording.record) check_method_names(*recording.record, options.selection.methods);
  std::vector<Steps> steps;
  for (const Layout& layout : recording.profile->layouts)
    steps.emplace_back(recording.profile->events, layout);
  check_events(recording, steps);
  check_logs(recording, options.hertz || options.tick_unit);
  const std::vector<LabelledRun> runs =
      select_runs(*recording.profile, steps, options.selection, recording.warnings);
  add_blocks(recording, steps, runs, {recording.timebase.tick, options.backend_units});
  for (Block& block : recording.blocks) settle_times(block, recording.warnings);
  check_backend_names(recording, options.backend_units);
  if (!recording.record) check_one_method(recording, steps);
  return recording;
}

}  // namespace etinspect
