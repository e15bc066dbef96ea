#include "base/error.h"
#include "cli/command.h"
#include "cli/session.h"
#include "compile/trace_reader.h"
#include "report/compile_report.h"

namespace etinspect {
namespace {

Outcome run_compile(const Options& options, Session& session) {
  if (options.operands.empty())
    fail("which trace? Name a TORCH_TRACE log, or tlparse's chromium_events.json");
  std::vector<CompileTrace> traces;
  traces.reserve(options.operands.size());
  for (const std::string& path : options.operands)
    traces.push_back(read_compile_trace(input_name(path), session.read(path)));
  const CompileProfile profile = analyze_compile(traces);
  session.emit(compile_report(profile, options.by.has_value(), options.report));
  return Outcome::kPassed;
}

}  // namespace

Command compile_command() {
  const OptionGroup phases = {"Phases",
                              {{"--by",
                                "KEY",
                                "Add the time up by this",
                                [](Options& options, const std::string&) { options.by = By::kName; },
                                {"name"}},
                               unit_option()}};
  return {"compile",
          "TRACE...",
          "Where torch.compile's time goes",
          {phases, output_options()},
          {{"inspect compile trace_dir/*.log", "The tree of phases, from a run with TORCH_TRACE=trace_dir"},
           {"inspect compile chromium_events.json --by name", "The costliest phases, from tlparse's output"}},
          run_compile};
}

}  // namespace etinspect
