#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "cli/command.h"
#include "format/machine.h"
#include "report/advice/advice_report.h"
#include "report/pictures/pictures.h"
#include "report/pictures/samples.h"
#include "report/time/caveats.h"
#include "report/time/events_report.h"
#include "report/time/inspector_rows.h"
#include "report/time/rollup_report.h"
#include "report/time/work_report.h"

namespace etinspect {
namespace {

const Need kComparesResults = {
    [](const CommandFacts& facts, const GivenOption&) { return facts.options.has("--compare_results"); },
    "only --compare_results reads it"};

const Need kShowsTimes = {[](const CommandFacts& facts, const GivenOption&) {
                            return !facts.options.has("--compare_results") || facts.options.has("--tsv_path");
                          },
                          "--compare_results shows values, not times"};

const Need kShowsRollUp = {[](const CommandFacts& facts, const GivenOption& option) {
                             const bool is_by_module = option.name != "--by" || option.value == "module";
                             return is_by_module || need::kRows.is_met(facts, option);
                           },
                           "this format always groups by module"};

class EventsCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"events",
            "DUMP...",
            "Where the time goes",
            {{"inspect etdump.bin --etrecord rec.bin",
              "The hottest operators, with their modules and source lines"},
             {"inspect etdump.bin --etrecord rec.bin --warmup 1 --by module --fold",
              "The model as a tree, without the cold first run"},
             {"inspect etdump.bin --json | jq '.summary[0].p50'", "The median latency in ms"},
             {"inspect uart.log --frequency 250MHz", "A dump in a serial console log"},
             {"inspect etdump.bin --etrecord rec.bin --format html -o profile.html", "A page to share"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup python_flags = {
        "For users of ExecuTorch's inspector_cli",
        {{"--etdump_path", "FILE", "A dump",
          [this](const std::string& path) { input.source.dumps.push_back(path); }},
         needing(kComparesResults, debug_buffer_option(debug_buffer_)),
         text_option("--tsv_path", "FILE", "Also write that tool's TSV columns", tsv_path_),
         flag_option("--compare_results", "The same as `inspect compare`", compare_results_)}};
    return {record_options(input),
            needing(kShowsRollUp, rollups_.group(output)),
            run_options(input),
            needing(kShowsTimes, clock_options(input.link, output)),
            output_options(output,
                           {{Format::kTrace, Format::kFolded, Format::kPprof, Format::kHtml}, true, true}),
            python_flags};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override {
    return {events_schema(), rollup_schema(), work_schema()};
  }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    const std::optional<RollUp> rollup = rollups_.rollup();
    if (output.own_clock && !rollup)
      fail("--own-clock goes with --by; without it, the rows have every clock");
    if (compare_results_ && rollup)
      fail("--by, --depth and --fold sum times, and --compare_results shows values");
    inputs.mention(debug_buffer_);
    // The page holds what `advise` and `tokens` answer, so it tells the phases apart as they do.
    if (output.format == Format::kHtml)
      find_phases_by_default(input.link.phases, PhaseOptions::Mode::kLabelCached);
    const Profile profile = inputs.read_profile();
    const Overview overview(profile, output.report());
    if (!tsv_path_.empty())
      outputs.write_file(tsv_path_, inspector_tsv_output(),
                         [&](std::ostream& out) { write_delimited(out, inspector_rows(overview), '\t'); });
    if (compare_results_) return compare_with_reference(profile, debug_buffer_, inputs, outputs);
    Report report = !rollup                   ? events_report(overview)
                    : rollup->by == By::kWork ? work_report(overview, output.report())
                                              : rollup_report(overview, *rollup, output.report());
    report.notes_on_figures = [&overview] { return notes_on(overview); };
    const RollUp modules = rollup.value_or(RollUp{});
    add_pictures(report, overview, modules, measured_for_page(inputs, profile));
    report.samples = [&] { return samples_of(overview, modules); };
    if (!rollup) {
      add_leading_finding(report, overview);
      // The table lists kernels and layers, and the JSON lists the events that they were measured by.
      report.table_link = {{"method", "phase", "kind", "name", "instruction"}, {{"typical", "self_p50"}}};
    }
    return outputs.emit(std::move(report));
  }

 private:
  /// The recorder measured the program in its folder, so a program from elsewhere gets no measurement.
  [[nodiscard]] MeasuredMemory measured_for_page(Inputs& inputs, const Profile& profile) const {
    if (output.format != Format::kHtml || !profile.program) return {};
    const auto recording = inputs.read_recording_beside(inputs.resolved().program);
    return recording ? recording->memory : MeasuredMemory();
  }

  RollUpOptions rollups_;
  std::string debug_buffer_;
  std::string tsv_path_;
  bool compare_results_ = false;
};

}  // namespace

std::unique_ptr<Command> events_command() { return std::make_unique<EventsCommand>(); }

}  // namespace etinspect
