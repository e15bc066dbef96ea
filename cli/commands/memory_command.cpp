#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "load/container/dump_file.h"
#include "load/etdump/timings_loader.h"
#include "report/program/memory_report.h"

namespace etinspect {
namespace {

class MemoryCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"memory",
            "FILE...",
            "How much memory a program needs, and why",
            {{"inspect memory model.pte --etrecord rec.bin",
              "The heap by part and by module, and the planned tensors"},
             {"inspect memory model.profile", "The same, beside what the recorder measured"},
             {"inspect memory model.pte --format html -o memory.html", "Every tensor, over time and offset"},
             {"inspect memory uart.log", "The byte counts that a bare-metal runner printed"},
             {"inspect memory etdump.bin", "The allocations that the application tracked"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup rows = {
        "Rows",
        {needing(need::kRows,
                 choice_option<MemoryBy>("--by", "KEY", "Default: allocator with a dump, else tensor", by_,
                                         kMemoryByNames)),
         parsed_option("--depth", "N", "Cut modules below this depth", modules_.depth, parse_count),
         flag_option("--fold", "Merge numbered modules into layers.*", modules_.fold)}};
    return {rows, record_options(input), needing(changes_allocations_, run_options(input)),
            output_options(output, {{Format::kHtml}})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override { return memory_schemas(); }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    Source source = inputs.resolved();
    if (source.program.empty() && (by_ == MemoryBy::kTensor || output.format == Format::kHtml))
      fail("{} shows a program's planned memory, and needs --pte",
           by_ == MemoryBy::kTensor ? "--by tensor" : "--format html");
    if (modules_.depth || modules_.fold) {
      if (by_.value_or(MemoryBy::kModule) != MemoryBy::kModule)
        fail("--depth and --fold go with --by module");
      by_ = MemoryBy::kModule;
    }
    if (by_ == MemoryBy::kModule && (source.program.empty() || source.record.empty()))
      fail("--by module needs --pte and --etrecord");
    MemoryUse use;
    std::erase_if(source.dumps,
                  [&](const std::string& path) { return !read_log(path, inputs, use.counters); });
    if (source.dumps.empty() && by_ == MemoryBy::kAllocator) fail("--by allocator needs a dump");
    if (!source.program.empty()) use.program = inputs.read_described_program();
    use.diagnostics = use.program.diagnostics;
    if (!source.dumps.empty() || (source.program.empty() && use.counters.empty())) {
      const Profile profile = inputs.read_profile(source);
      use.allocators = analyze_memory(profile);
      use.diagnostics = profile.diagnostics;
      timings_ = profile.timings;
    }
    // With a dump, --method and --only are about its runs. Without one, they choose among the methods.
    if (const auto& program = use.program.program)
      use.plans =
          plans_of(source.dumps.empty() ? inputs.choose_methods(*program) : pointers_to(program->methods));
    MemoryRequest request{by_, modules_};
    // The recorder measured the program in its folder, so a program from elsewhere gets no measurement.
    if (use.program.program) {
      if (const auto recording = inputs.read_recording_beside(source.program))
        request.measured = recording->memory;
    }
    return outputs.emit(memory_report(use, request, output.report()));
  }

 private:
  /// Adds the file's byte counts. False for a log that has only those, as from a runner without a tracer.
  static bool read_log(const std::string& path, Inputs& inputs, ByteCounts& counters) {
    const Bytes file = inputs.read(path);
    return within(input_name(path), [&] { return !read_byte_counts(file, counters) || holds_dump(file); });
  }

  static std::vector<MemoryPlan> plans_of(const std::vector<const ProgramMethod*>& methods) {
    std::vector<MemoryPlan> plans;
    for (const ProgramMethod* method : methods) {
      if (!method->plan.instructions.empty()) plans.push_back(memory_plan_of(*method));
    }
    return plans;
  }

  /// Runs are chosen only to count their allocations, and most applications allocate only while loading.
  [[nodiscard]] bool has_effect_on_runs(const GivenOption& option) const {
    if (!timings_) return true;
    const bool only_labels = option.name != "--runs" && option.name != "--warmup" && option.name != "--only";
    if (only_labels && !has("--only") && !has("--warmup")) return false;
    bool allocates = false;
    const auto executes = [&](const Run& each) { return timings_->is_execute_call(each); };
    revisit_runs(*timings_, pointers_to(timings_->runs, executes),
                 [&](std::size_t /*index*/, const RunLog& log) { allocates |= !log.allocations.empty(); });
    return allocates;
  }

  std::optional<MemoryBy> by_;
  ModuleDetail modules_;
  std::shared_ptr<const Timings> timings_;
  Need changes_allocations_ = {
      [this](const CommandFacts&, const GivenOption& option) { return has_effect_on_runs(option); },
      "it leaves out no inference that tracked an allocation"};
};

}  // namespace

std::unique_ptr<Command> memory_command() { return std::make_unique<MemoryCommand>(); }

}  // namespace etinspect
