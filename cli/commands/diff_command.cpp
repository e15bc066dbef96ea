#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <filesystem>

#include "cli/command.h"
#include "cli/files/recording_folder.h"
#include "load/container/file_role.h"
#include "report/gate/diff_report.h"
#include "report/gate/program_diff_report.h"

namespace etinspect {
namespace {

const Need kNotOverridden = {[](const CommandFacts& facts, const GivenOption& option) {
                               const bool chooses_runs = option.name == "--runs" || option.name == "--warmup";
                               return !chooses_runs || !facts.options.has("--base-runs") ||
                                      !facts.options.has("--new-runs");
                             },
                             "--base-runs and --new-runs override it"};

/// One list for each build among the operands. A .ptd goes with the operand before it, or if the list starts
/// with a .ptd, with the one after it.
std::vector<std::vector<std::string>> group_with_weight_files(const std::vector<std::string>& operands,
                                                              Inputs& inputs) {
  const auto is_weight_file = [&](const std::string& path) {
    std::error_code missing;
    return operands.size() > 2 && std::filesystem::is_regular_file(path, missing) &&
           role_of(inputs.read(path)) == FileRole::kWeights;
  };
  const bool weights_come_first = !operands.empty() && is_weight_file(operands.front());
  std::vector<std::vector<std::string>> builds;
  bool was_weight_file = false;
  for (const std::string& path : operands) {
    const bool is_weights = is_weight_file(path);
    const bool joins_last =
        weights_come_first ? was_weight_file || (is_weights && builds.size() == 2) : is_weights;
    if (!joins_last) builds.emplace_back();
    builds.back().push_back(path);
    was_weight_file = is_weights;
  }
  return builds;
}

class DiffCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"diff",
            "BASE NEW",
            "Whether a change made the model slower, and in which layer",
            {{"inspect diff runs --fail-above 5%", "The same as `inspect diff runs/base runs/new`"},
             {"inspect diff --base main/*.etdp --new pr/*.etdp --etrecord rec.bin --fail-above 5%",
              "A CI gate; take seven dumps of each build"},
             {"inspect diff a.etdp b.etdp --base-etrecord a.rec --new-etrecord b.rec --by module",
              "Two lowerings, layer by layer"},
             {"inspect diff old.pte new.pte --fail-above 2%",
              "Size, planned memory and delegation, with no device"}}};
  }

  std::vector<OptionGroup> options() override {
    OptionGroup sides = {"The two builds"};
    const auto add_side = [&](Source& side, std::string_view dumps, std::string_view record,
                              std::string_view program, std::string_view runs) {
      sides.options.push_back(
          repeatable({dumps, "FILE...", "That build's dumps, each from a separate process",
                      [&side](const std::string& path) { side.dumps.push_back(path); }}));
      sides.options.push_back(
          text_option(record, "FILE", "Its ETRecord, in place of --etrecord", side.record));
      sides.options.push_back(text_option(program, "FILE", "Its program, in place of --pte", side.program));
      sides.options.push_back(needing(
          need::kDumps,
          parsed_option(runs, "SLICE", "Its inferences, in place of --runs", side.runs, parse_slice)));
    };
    add_side(base_, "--base", "--base-etrecord", "--base-pte", "--base-runs");
    add_side(new_, "--new", "--new-etrecord", "--new-pte", "--new-runs");
    const OptionGroup gate = {
        "Gate",
        {{"--fail-above", "PERCENT", "Fail on a significant slowdown of more than this, such as 5%",
          [this](const std::string& text) {
            asked_.threshold = parse_percentage(text);
            asked_.is_gate = true;
          }},
         needing(need::kDumpsOrRefusal,
                 parsed_option(
                     "--allow", "TIME",
                     "A change must also be more than this, such as 0.2ms. Alone, it makes a gate at 5%",
                     asked_.allowance, parse_quantity)),
         needing(need::kDumpsOrRefusal,
                 choice_option<Metric>(
                     "--metric", "NAME",
                     "Compare this statistic of each dump, to gate the slow runs. Default: median",
                     asked_.metric, kMetricNames)),
         needing(
             need::kDumps,
             flag_option("--exact", "The runs are deterministic: skip the significance test", asked_.exact)),
         needing(need::kDifferentRecordings,
                 flag_option("--unlike", "The builds' threads, shapes or tokens are what is compared",
                             asked_.unlike)),
         needing(
             need::kDumpsOrRefusal,
             Option{"--counter", "NAME",
                    "Compare a console log's counter, such as ethosu_pmu_cycle_cntr, in place of the latency",
                    [this](const std::string& name) { asked_.counter = name; }}),
         junit_option(output)}};
    return {sides,
            gate,
            record_options(input),
            rollups_.group(output),
            needing(kNotOverridden, run_options(input)),
            clock_options(input.link, output),
            output_options(output, {{Format::kHtml}, true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override {
    return {diff_schema(), program_diff_schema()};
  }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const std::vector<std::string>& operands = input.source.dumps;
    const bool has_no_side = base_.dumps.empty() && new_.dumps.empty();
    const std::optional<PairFolders> pair =
        operands.size() == 1 ? pair_folders_in(operands[0]) : std::nullopt;
    if (pair && has_no_side) {
      base_.dumps = {pair->base};
      new_.dumps = {pair->changed};
    } else if (const auto builds = group_with_weight_files(operands, inputs);
               builds.size() == 2 && has_no_side) {
      base_.dumps = builds[0];
      new_.dumps = builds[1];
    } else if (!operands.empty()) {
      fail(
          "`inspect diff` takes two dumps, two folders or two programs, a folder that holds base/ and new/, "
          "or --base DUMP... --new DUMP...");
    }
    for (Source* side : {&base_, &new_}) {
      const auto folder = std::ranges::find_if(side->dumps, [](const std::string& path) {
        std::error_code missing;
        return std::filesystem::is_directory(path, missing);
      });
      const std::string folder_name = folder == side->dumps.end() ? "" : *folder;
      const auto apply_shared_options = [&] {
        if (side->record.empty()) side->record = input.source.record;
        if (side->program.empty()) side->program = input.source.program;
      };
      // --etrecord and --pte override a folder's files, but not a file that is named among one build's dumps.
      if (!folder_name.empty()) apply_shared_options();
      *side = inputs.resolve(*side);
      // Otherwise a recording that failed would pass as a comparison of its programs.
      if (side->dumps.empty() && !folder_name.empty() && (asked_.is_gate || asked_.allowance))
        fail("{}: holds no dump to gate; to compare programs, name the .pte files", folder_name);
      apply_shared_options();
    }
    asked_.is_gate |= asked_.allowance.has_value();
    if (base_.dumps.empty() && new_.dumps.empty() && !base_.program.empty() && !new_.program.empty())
      return compare_programs(inputs, outputs);
    if (base_.dumps.empty() || new_.dumps.empty())
      fail(
          "`inspect diff` takes two dumps, two folders or two programs, or --base DUMP... --new DUMP...; the "
          "{} build has no dump",
          base_.dumps.empty() ? "base" : "new");
    asked_.unit = output.unit;
    find_phases_by_default(input.link.phases, PhaseOptions::Mode::kSplitCached);
    if (asked_.counter && asked_.metric != Metric::kMedian)
      fail("--metric is about latencies; a log gives one figure for a --counter");
    if (rollups_.rollup() && rollups_.by != By::kWork) asked_.rollup = rollups_.rollup();
    inputs.accept_counter_logs();
    const Profile before = inputs.read_profile(base_);
    const Profile after = inputs.read_profile(new_);
    Diff result = diff(before, after, asked_);
    if (before.program && after.program)
      result.program = diff_programs({before.program, before.record}, {after.program, after.record});
    return outputs.emit(diff_report(result, asked_, output.report()),
                        asked_.is_gate ? result.outcome() : Outcome::kPassed);
  }

 private:
  Outcome compare_programs(Inputs& inputs, Outputs& outputs) const {
    if (output.format == Format::kHtml) fail("--format html draws times, and two programs have none");
    std::error_code missing;
    if (asked_.is_gate && std::filesystem::equivalent(base_.program, new_.program, missing))
      fail("{}: is given for both builds, so the gate would compare it with itself", new_.program);
    const auto describe = [&](const Source& side) {
      return describe_program(inputs.read_program(side.program),
                              side.record.empty() ? nullptr : inputs.read_record(side.record));
    };
    const DescribedProgram before = describe(base_);
    const DescribedProgram after = describe(new_);
    const ProgramDiff result = diff_programs(before, after);
    Report report =
        program_diff_report(result, asked_.is_gate ? std::optional(asked_.threshold) : std::nullopt);
    report.diagnostics = before.diagnostics;
    report.diagnostics.add_all(after.diagnostics);
    report.diagnostics.add_all(inputs.diagnostics());
    if (asked_.is_gate)
      objections_to(report.diagnostics, gate_basis::kMatchingFiles | gate_basis::kWeights)
          .refuse_if_unusable();
    return outputs.emit(std::move(report),
                        asked_.is_gate ? result.outcome(asked_.threshold) : Outcome::kPassed);
  }

  Source base_;
  Source new_;
  RollUpOptions rollups_;
  DiffOptions asked_;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace etinspect
