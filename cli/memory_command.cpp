#include <memory>
#include <vector>

#include "cli/command.h"
#include "report/memory_report.h"

namespace etinspect {
namespace {

class MemoryCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"memory",
            "DUMP...",
            "The allocations that the application tracked",
            {{"inspect memory etdump.bin", "Counts and sizes for each allocator"}}};
  }

  std::vector<OptionGroup> options() override {
    return {record_options(input), run_options(input.link.selection),
            hidden(clock_options(input.link, output)), output_options(output)};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return {memory_schema()}; }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const Profile profile = inputs.read_profile();
    const std::vector<AllocatorUse> uses = analyze_memory(profile);
    outputs.emit(memory_report(profile, uses));
    return Outcome::kPassed;
  }
};

}  // namespace

std::unique_ptr<Command> memory_command() { return std::make_unique<MemoryCommand>(); }

}  // namespace etinspect
