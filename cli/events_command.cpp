#include "cli/command.h"
#include "cli/session.h"
#include "format/machine.h"
#include "report/events_report.h"
#include "report/inspector_rows.h"
#include "report/pictures.h"
#include "report/rollup_report.h"

namespace etinspect {
namespace {

void write_inspector_tsv(std::ostream& out, const Overview& overview) {
  write_delimited(out, select_rows({.rows = [&] { return inspector_rows(overview); }}, {}), '\t');
}

Outcome run_events(const Options& options, Session& session) {
  const std::optional<RollUp> rollup = options.rollup();
  const Profile profile = session.read_profile(options.source());
  const Overview overview(profile, options.report);
  if (!options.tsv_path.empty())
    session.write_file(options.tsv_path, [&](std::ostream& out) { write_inspector_tsv(out, overview); });
  if (options.compare_results) return run_compare(options, session);
  Report report =
      rollup ? rollup_report(overview, *rollup, options.report) : events_report(overview, options.report);
  add_pictures(report, overview, rollup.value_or(RollUp{}));
  session.emit(std::move(report));
  return Outcome::kPassed;
}

}  // namespace

Command events_command() {
  const OptionGroup python_flags = {
      "For users of ExecuTorch's inspector_cli",
      {{"--etdump_path", "FILE", "A dump",
        [](Options& options, const std::string& path) { options.operands.push_back(path); }},
       debug_buffer_option(),
       text_option("--tsv_path", "FILE", "Also write that tool's TSV columns", &Options::tsv_path),
       flag_option("--compare_results", "The same as `inspect compare`", &Options::compare_results)}};
  return {"events",
          "DUMP...",
          "Where the time goes",
          {record_options(),
           {"Roll-ups", rollup_options()},
           run_options(),
           clock_options(),
           output_options(),
           python_flags},
          {{"inspect etdump.bin --etrecord rec.bin",
            "The hottest operators, with their modules and source lines"},
           {"inspect etdump.bin --etrecord rec.bin --warmup 1 --by module --fold",
            "The model as a tree, without the cold first run"},
           {"inspect etdump.bin --json | jq '.summary[0].p50'", "The median latency in ms"},
           {"inspect uart.log --frequency 250MHz", "A dump in a serial console log"},
           {"inspect etdump.bin --etrecord rec.bin --format html -o profile.html", "A page to share"}},
          run_events};
}

}  // namespace etinspect
