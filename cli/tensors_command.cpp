#include "base/error.h"
#include "cli/command.h"
#include "cli/session.h"
#include "format/npz.h"
#include "report/tensors_report.h"

namespace etinspect {
namespace {

Outcome run_tensors(const Options& options, Session& session) {
  const Profile profile = session.read_profile(options.source());
  const std::vector<RunValues> runs = session.read_values(profile, options.debug_buffer);
  if (options.fail_on_nan) require_measurable(profile, false);
  if (options.fail_on_nan || !options.save.empty()) require_data(profile, runs);
  const TensorSurvey survey = survey_tensors(runs);
  if (!options.save.empty())
    session.write_file(options.save, [&](std::ostream& out) { write_npz(out, named_tensors(runs.back())); });
  session.emit(tensors_report(profile, survey, options.report));
  return options.fail_on_nan && (survey.first_nan || !profile.health.failed_runs.empty()) ? Outcome::kFailed
                                                                                          : Outcome::kPassed;
}

}  // namespace

Command tensors_command() {
  const OptionGroup values = {
      "Values",
      {debug_buffer_option(),
       flag_option("--fail-on-nan", "End with status 1 if any value holds a NaN", &Options::fail_on_nan),
       text_option("--save", "FILE", "Write the last selected run's values as a NumPy .npz",
                   &Options::save)}};
  return {"tensors",
          "DUMP",
          "The logged values, and where a NaN first appears",
          {values, record_options(), run_options(), clock_options(), output_options()},
          {{"inspect tensors etdump.bin --etrecord rec.bin --debug-buffer debug.bin --fail-on-nan",
            "Find the layer that makes the first NaN"},
           {"inspect tensors etdump.bin --etrecord rec.bin --debug-buffer debug.bin --save values.npz",
            "Take the values to NumPy"}},
          run_tensors};
}

}  // namespace etinspect
