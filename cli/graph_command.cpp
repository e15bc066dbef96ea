#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/session.h"
#include "report/graph_report.h"

namespace etinspect {
namespace {

Outcome run_graph(const Options& options, Session& session) {
  if (options.operands.size() + (options.record.empty() ? 0 : 1) != 1)
    fail("`inspect graph` takes one ETRecord");
  const auto record = session.read_record(options.record.empty() ? options.operands.front() : options.record);
  const std::vector<LabelledSlice>& wanted = options.link.selection.methods;
  check_method_names(*record, wanted);
  std::vector<const Method*> methods;
  for (const Method& method : record->methods) {
    if (wanted.empty() || std::ranges::count(wanted, method.name, &LabelledSlice::label) > 0)
      methods.push_back(&method);
  }
  session.emit(graph_report(*record, methods, options.report));
  return Outcome::kPassed;
}

}  // namespace

Command graph_command() {
  OptionGroup symbols = record_options();
  symbols.options.push_back(
      {"--method",
       "NAME",
       "List only this method",
       [](Options& options, const std::string& name) { options.link.selection.methods.push_back({name}); },
       {},
       true});
  return {"graph",
          "RECORD",
          "The nodes in an ETRecord, and what is delegated",
          {symbols, output_options()},
          {{"inspect graph rec.bin", "What is delegated and what is not"},
           {"inspect graph rec.bin --filter attention --top 0", "Every node of the attention modules"}},
          run_graph};
}

}  // namespace etinspect
