#include <memory>
#include <vector>

#include "cli/command.h"
#include "report/time/load_report.h"

namespace etinspect {
namespace {

class LoadCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"load",
            "DUMP...",
            "Where model loading time goes",
            {{"inspect load etdump.bin --etrecord rec.bin",
              "Each load, each backend's set-up, and the cost of the first inference"}}};
  }

  std::vector<OptionGroup> options() override {
    return {record_options(input), run_options(input), clock_options(input.link, output),
            output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {load_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Profile profile = inputs.read_profile();
    const Overview overview(profile, output.report());
    const std::vector<Load> loads = analyze_loads(profile);
    return outputs.emit(load_report(overview, loads, output.report()));
  }
};

}  // namespace

std::unique_ptr<Command> load_command() { return std::make_unique<LoadCommand>(); }

}  // namespace etinspect
