#include <memory>
#include <vector>

#include "cli/command.h"
#include "report/advice/advice_report.h"

namespace etinspect {
namespace {

class AdviseCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"advise",
            "FILE...",
            "Why it is slow, and what to try",
            {{"inspect advise etdump.bin model.pte rec.bin", "The causes, with their layers, largest first"},
             {"inspect advise model.pte", "What the program alone shows, straight after the export"},
             {"inspect advise etdump.bin model.pte --min-share 1%", "Small ones too"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup advice = {"Advice",
                                {parsed_option("--min-share", "PERCENT",
                                               "Leave out causes that take less of an inference. Default: 5%",
                                               least_share_, parse_percentage)}};
    return {record_options(input), advice, run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {advice_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    if (inputs.resolved().dumps.empty() && !inputs.resolved().program.empty())
      return advise_on_program(inputs, outputs);
    find_phases_by_default(input.link.phases, PhaseOptions::Mode::kLabelCached);
    const Profile profile = inputs.read_profile();
    const Overview overview(profile, output.report());
    if (overview.groups.empty())
      fail("{}: no inference ran to its end, so there is nothing to advise on",
           profile.timings->dumps.front().name);
    const Advice advice = advice_on(overview, least_share_);
    return outputs.emit(advice_report(advice, output.selection));
  }

 private:
  Outcome advise_on_program(Inputs& inputs, Outputs& outputs) {
    const DescribedProgram program = inputs.read_described_program();
    const auto recording = inputs.read_recording_beside(inputs.resolved().program);
    const Advice advice =
        advice_on(program, inputs.choose_methods(*program.program), recording.get(), least_share_);
    return outputs.emit(advice_report(advice, output.selection));
  }

  double least_share_ = kLeastAdvisedShare;
};

}  // namespace

std::unique_ptr<Command> advise_command() { return std::make_unique<AdviseCommand>(); }

}  // namespace etinspect
