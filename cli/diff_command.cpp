#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "report/diff_report.h"

namespace etinspect {
namespace {

class DiffCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"diff",
            "BASE NEW",
            "Whether a change made the model slower, and in which layer",
            {{"inspect diff --base main/*.etdp --new pr/*.etdp --etrecord rec.bin --fail-above 5%",
              "A CI gate; take five or more dumps a side"},
             {"inspect diff a.etdp b.etdp --base-etrecord a.rec --new-etrecord b.rec --by module",
              "Two lowerings, layer by layer"}}};
  }

  std::vector<OptionGroup> options() override {
    OptionGroup sides = {"Sides"};
    const auto add_side = [&](Source& side, std::string_view dumps, std::string_view record,
                              std::string_view runs) {
      sides.options.push_back(
          repeatable({dumps, "FILE...", "That side's dumps, each from a process of its own",
                      [&side](const std::string& path) { side.dumps.push_back(path); }}));
      sides.options.push_back(
          text_option(record, "FILE", "Its ETRecord, in place of --etrecord", side.record));
      sides.options.push_back(
          parsed_option(runs, "SLICE", "Its inferences, in place of --runs", side.runs, parse_slice));
    };
    add_side(base_, "--base", "--base-etrecord", "--base-runs");
    add_side(new_, "--new", "--new-etrecord", "--new-runs");
    const OptionGroup gate = {
        "Gate",
        {{"--fail-above", "PERCENT", "Fail on a significant slowdown of more than this, such as 5%",
          [this](const std::string& text) {
            asked_.threshold = parse_percentage(text);
            asked_.is_gate = true;
          }},
         parsed_option("--allow", "TIME", "A change must also be more than this, such as 0.2ms",
                       asked_.allowance, parse_quantity),
         flag_option("--exact", "The runs are deterministic: skip the significance test", asked_.exact),
         {"--counter", "NAME",
          "Compare a console log's counter, such as ethosu_pmu_cycle_cntr, in place of the latency",
          [this](const std::string& name) { asked_.counter = name; }},
         junit_option(output)}};
    return {sides,
            gate,
            record_options(input),
            rollups_.group(),
            run_options(input.link.selection),
            clock_options(input.link, output),
            output_options(output, {{Format::kHtml}, true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {diff_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const std::vector<std::string>& operands = input.source.dumps;
    if (operands.size() == 2 && base_.dumps.empty() && new_.dumps.empty()) {
      base_.dumps = {operands[0]};
      new_.dumps = {operands[1]};
    } else if (!operands.empty() || base_.dumps.empty() || new_.dumps.empty()) {
      fail("`inspect diff` takes two dumps, or --base DUMP... --new DUMP...");
    }
    if (base_.record.empty()) base_.record = input.source.record;
    if (new_.record.empty()) new_.record = input.source.record;
    asked_.unit = output.unit;
    if (rollups_.rollup() && rollups_.by != By::kWork) asked_.rollup = rollups_.rollup();
    const Profile before = inputs.read_profile(base_);
    const Profile after = inputs.read_profile(new_);
    const Diff result = diff(before, after, asked_);
    outputs.emit(diff_report(result, asked_, output.report()));
    return asked_.is_gate ? result.outcome() : Outcome::kPassed;
  }

 private:
  Source base_;
  Source new_;
  RollUpOptions rollups_;
  DiffOptions asked_;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace etinspect
