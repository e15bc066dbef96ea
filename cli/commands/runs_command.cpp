#include <memory>
#include <vector>

#include "cli/command.h"
#include "report/time/runs_report.h"

namespace etinspect {
namespace {

class RunsCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"runs",
            "DUMP...",
            "The latency of each inference",
            {{"inspect runs etdump.bin", "Warm-up, drift and outliers"},
             {"inspect runs etdump.bin --phase prefill=:1 --phase decode=1:", "An LLM's two phases apart"}}};
  }

  std::vector<OptionGroup> options() override {
    return {record_options(input), run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {runs_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Profile profile = inputs.read_profile();
    const Overview overview(profile, output.report());
    return outputs.emit(runs_report(overview));
  }
};

}  // namespace

std::unique_ptr<Command> runs_command() { return std::make_unique<RunsCommand>(); }

}  // namespace etinspect
