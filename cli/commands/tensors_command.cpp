#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/files/value_files.h"
#include "format/npz.h"

#include "base/objections.h"
#include "report/numerics/tensors_report.h"

namespace etinspect {
namespace {

class TensorsCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"tensors",
            "FOLDER|DUMP",
            "The logged values, and where a NaN first appears",
            {{"inspect tensors model.profile", "Every layer of a recording that was made with --values"},
             {"inspect tensors etdump.bin --etrecord rec.bin --debug-buffer debug.bin --fail-on-nan",
              "Find the layer that makes the first NaN"},
             {"inspect tensors etdump.bin --etrecord rec.bin --debug-buffer debug.bin --save values.npz",
              "Take the values to NumPy"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup values = {
        "Values",
        {debug_buffer_option(debug_buffer_),
         flag_option("--fail-on-nan", "End with status 1 if a value that is used holds a NaN", fail_on_nan_),
         text_option("--save", "FILE", "Write the last selected run's values as a NumPy .npz", save_path_)}};
    return {values, record_options(input), run_options(input), output_options(output, {.stacks = true})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {tensors_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const LoggedBuild build = read_logged_build(inputs, input.source, debug_buffer_);
    const Profile& profile = build.profile;
    const std::vector<RunValues>& runs = build.runs;
    const Objections objections = objections_to(
        profile.diagnostics, fail_on_nan_ ? gate_basis::kMatchingFiles | gate_basis::kValues : 0);
    objections.refuse_if_unusable();
    if (fail_on_nan_ || !save_path_.empty()) require_data(profile, runs);
    const TensorSurvey survey = survey_tensors(runs);
    const std::string unmeasured = fail_on_nan_ ? why_unmeasured(profile, runs) : "";
    // Of a set of inputs, only the first has more than its results.
    const RunValues& saved = runs.back().has_only_saved_results ? runs.front() : runs.back();
    if (!save_path_.empty())
      outputs.write_file(save_path_, npz_output(),
                         [&](std::ostream& out) { write_npz(out, named_tensors(saved)); });
    Outcome outcome = unmeasured.empty() ? Outcome::kPassed : Outcome::kUndecided;
    if (fail_on_nan_ && has_certain_nan(survey, runs)) outcome = Outcome::kFailed;
    return outputs.emit(tensors_report(profile, runs, survey, unmeasured), objections.applied_to(outcome));
  }

 private:
  std::string debug_buffer_;
  std::string save_path_;
  bool fail_on_nan_ = false;
};

}  // namespace

std::unique_ptr<Command> tensors_command() { return std::make_unique<TensorsCommand>(); }

}  // namespace etinspect
