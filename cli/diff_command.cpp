#include "base/error.h"
#include "cli/command.h"
#include "cli/session.h"
#include "report/diff_report.h"

namespace etinspect {
namespace {

Outcome run_diff(const Options& options, Session& session) {
  Source base = options.base;
  Source changed = options.changed;
  const bool by_position = options.operands.size() == 2 && base.dumps.empty() && changed.dumps.empty();
  if (by_position) {
    base.dumps = {options.operands[0]};
    changed.dumps = {options.operands[1]};
  } else if (!options.operands.empty() || base.dumps.empty() || changed.dumps.empty()) {
    fail("`inspect diff` takes two dumps, or --base DUMP... --new DUMP...");
  }
  if (base.record.empty()) base.record = options.record;
  if (changed.record.empty()) changed.record = options.record;
  DiffOptions asked = options.diff;
  asked.unit = options.report.unit;
  asked.rollup = options.rollup();

  const Profile before = session.read_profile(base);
  const Profile after = session.read_profile(changed);
  const Diff result = diff(before, after, asked);
  session.emit(diff_report(result, asked, options.report));
  return asked.is_gate ? result.outcome() : Outcome::kPassed;
}

OptionGroup side_options() {
  OptionGroup group = {"Sides"};
  const auto add_side = [&](Source Options::*side, std::string_view dumps, std::string_view record,
                            std::string_view runs) {
    group.options.push_back(
        {dumps,
         "FILE...",
         "That side's dumps, each from a process of its own",
         [side](Options& options, const std::string& path) { (options.*side).dumps.push_back(path); },
         {},
         true});
    group.options.push_back(
        {record, "FILE", "Its ETRecord, in place of --etrecord",
         [side](Options& options, const std::string& path) { (options.*side).record = path; }});
    group.options.push_back(
        {runs, "SLICE", "Its inferences, in place of --runs",
         [side](Options& options, const std::string& text) { (options.*side).runs = parse_slice(text); }});
  };
  add_side(&Options::base, "--base", "--base-etrecord", "--base-runs");
  add_side(&Options::changed, "--new", "--new-etrecord", "--new-runs");
  return group;
}

OptionGroup gate_options() {
  return {"Gate",
          {{"--fail-above", "PERCENT", "Fail on a significant slowdown of more than this, such as 5%",
            [](Options& options, const std::string& text) {
              options.diff.threshold = parse_percentage(text);
              options.diff.is_gate = true;
            }},
           {"--allow", "TIME", "A change must also be more than this, such as 0.2ms",
            [](Options& options, const std::string& text) { options.diff.allowance = parse_quantity(text); }},
           {"--exact", "", "The runs are deterministic: skip the significance test",
            [](Options& options, const std::string&) { options.diff.exact = true; }},
           {"--counter", "NAME",
            "Compare a console log's counter, such as ethosu_pmu_cycle_cntr, in place of the latency",
            [](Options& options, const std::string& name) { options.diff.counter = name; }},
           junit_option()}};
}

}  // namespace

Command diff_command() {
  return {"diff",
          "BASE NEW",
          "Whether a change made the model slower, and in which layer",
          {side_options(),
           gate_options(),
           record_options(),
           {"Roll-ups", rollup_options()},
           run_options(),
           clock_options(),
           output_options()},
          {{"inspect diff --base main/*.etdp --new pr/*.etdp --etrecord rec.bin --fail-above 5%",
            "A CI gate; take five or more dumps a side"},
           {"inspect diff a.etdp b.etdp --base-etrecord a.rec --new-etrecord b.rec --by module",
            "Two lowerings, layer by layer"}},
          run_diff};
}

}  // namespace etinspect
