#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "load/container/file_role.h"
#include "report/program/memory_report.h"

namespace etinspect {
namespace {

class MemoryCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"memory",
            "FILE...",
            "How much memory a program plans, and why",
            {{"inspect memory model.pte --etrecord rec.bin",
              "The planned buffers, and the tensors that make the peak"},
             {"inspect memory model.pte --format html -o memory.html", "Every tensor, over time and offset"},
             {"inspect memory uart.log", "The byte counts that a bare-metal runner printed"},
             {"inspect memory etdump.bin", "The allocations that the application tracked"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup rows = {
        "Rows",
        {choice_option<MemoryBy>("--by", "KEY", "Default: allocator with a dump, else tensor", by_,
                                 kMemoryByNames)}};
    return {rows, record_options(input), run_options(input), output_options(output, {{Format::kHtml}})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return memory_schemas(); }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    Source source = inputs.resolved();
    if (source.program.empty() && (by_ == MemoryBy::kTensor || output.format == Format::kHtml))
      fail("{} shows a program's planned memory, and needs --pte",
           by_ == MemoryBy::kTensor ? "--by tensor" : "--format html");
    MemoryUse use;
    std::erase_if(source.dumps,
                  [&](const std::string& path) { return !read_log(path, inputs, use.counters); });
    if (source.dumps.empty() && by_ == MemoryBy::kAllocator) fail("--by allocator needs a dump");
    if (!source.program.empty()) use.program = inputs.read_described_program();
    use.warnings = use.program.warnings;
    if (!source.dumps.empty() || (source.program.empty() && use.counters.empty())) {
      const Profile profile = inputs.read_profile(source);
      use.allocators = analyze_memory(profile);
      use.warnings = profile.warnings;
    }
    if (use.program.program) use.plans = plans_of(*use.program.program, source.dumps.empty());
    return outputs.emit(memory_report(use, by_, output.report()));
  }

 private:
  /// Adds the file's byte counts. False for a log that has only those, as from a runner without a tracer.
  static bool read_log(const std::string& path, Inputs& inputs, ByteCounts& counters) {
    const Bytes file = inputs.read(path);
    return within(input_name(path), [&] { return !read_byte_counts(file, counters) || hides_dump(file); });
  }

  /// With a dump, --method says which one ran. Without, it chooses among them.
  [[nodiscard]] std::vector<MemoryPlan> plans_of(const Program& program, bool may_choose) const {
    std::set<std::string> chosen;
    for (const LabelledSlice& method :
         may_choose ? input.link.selection.methods : std::vector<LabelledSlice>()) {
      if (program.find(method.label) == nullptr)
        fail("--method: {} has no method '{}'", program.name, method.label);
      chosen.insert(method.label);
    }
    std::vector<MemoryPlan> plans;
    for (const ProgramMethod& method : program.methods) {
      if (!method.plan.instructions.empty() && (chosen.empty() || chosen.contains(method.name)))
        plans.push_back(memory_plan_of(method));
    }
    return plans;
  }

  std::optional<MemoryBy> by_;
};

}  // namespace

std::unique_ptr<Command> memory_command() { return std::make_unique<MemoryCommand>(); }

}  // namespace etinspect
