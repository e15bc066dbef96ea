#include "cli/run.h"

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "base/error.h"
#include "base/text.h"
#include "cli/completions.h"
#include "cli/help.h"
#include "cli/parser.h"
#include "cli/recorder.h"

namespace etinspect {
namespace {

constexpr int kUnusable = 2;

/// Takes the command's name off the front. Without one, the command is `events`.
std::unique_ptr<Command> take_command(std::vector<std::string>& arguments) {
  std::vector<std::string> names = {std::string(recorder_usage().name)};
  for (CommandMaker* make : kCommands) {
    std::unique_ptr<Command> command = make();
    if (arguments.front() == command->usage().name) {
      arguments.erase(arguments.begin());
      return command;
    }
    names.emplace_back(command->usage().name);
    // A path or an option is no command's name, so the other commands need not be built to find that out.
    if (arguments.front().find_first_of("./-") != std::string::npos) return kCommands.front()();
  }
  std::error_code ignored;
  if (const std::string hint = suggestion(arguments.front(), names);
      !hint.empty() && !std::filesystem::exists(arguments.front(), ignored)) {
    fail("{}: no such file or command{}", arguments.front(), hint);
  }
  return kCommands.front()();
}

ReportFields all_report_fields() {
  ReportFields reports;
  for (CommandMaker* make : kCommands) {
    for (const ReportSchema& schema : make()->schemas()) {
      std::vector<std::string>& names = reports.emplace_back();
      const Json& fields = schema.content.at("properties").at("rows").at("items").at("properties");
      for (const auto& field : fields.items()) names.push_back(field.key());
    }
  }
  return reports;
}

Outcome dispatch(std::vector<std::string> arguments, const Streams& streams) {
  if (before(arguments.front(), "=") == "--completions") {
    streams.out << completion_script(after_last(arguments.back(), "="));
    return Outcome::kPassed;
  }
  const std::size_t given = arguments.size();
  const std::unique_ptr<Command> command = take_command(arguments);
  const auto has = [&](std::string_view flag) {
    return std::find(arguments.begin(), std::ranges::find(arguments, "--"), flag) !=
           std::ranges::find(arguments, "--");
  };
  if (has("--help") || has("-h")) {
    streams.out << (arguments.size() == given ? overview_help(streams.terminal.width)
                                              : command_help(*command, streams.terminal.width));
  } else if (has("--version")) {
    streams.out << "inspect " << kVersion << '\n';
  } else {
    parse_options(*command, arguments);
    Progress progress(streams.shows_progress ? &streams.err : nullptr);
    Inputs inputs(command->input, streams.in, progress);
    // `inspect model.pte` means `inspect program model.pte`.
    std::unique_ptr<Command> stand_in;
    if (arguments.size() == given && inputs.resolved().dumps.empty() && !inputs.resolved().program.empty()) {
      stand_in = program_command();
      parse_options(*stand_in, std::move(arguments));
    }
    Command& chosen = stand_in ? *stand_in : *command;
    Outputs outputs(chosen, streams, inputs, progress, all_report_fields);
    return chosen.run(inputs, outputs);
  }
  return Outcome::kPassed;
}

}  // namespace

int run(std::vector<std::string> arguments, const Streams& streams) {
  try {
    if (arguments.empty())
      fail("name a recording's folder, an ETDump or a .pte; `inspect --help` shows how to record one");
    if (arguments.front() == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    if (arguments.front() == recorder_usage().name)
      return run_recorder({arguments.begin() + 1, arguments.end()});
    const Outcome outcome = dispatch(std::move(arguments), streams);
    if (!streams.out.flush()) fail("standard output: cannot be written; is the disk full?");
    return static_cast<int>(outcome);
  } catch (const Error& error) {
    streams.err << "inspect: " << printable(error.what()) << '\n';
  } catch (const std::bad_alloc&) {
    streams.err << "inspect: out of memory\n";
  } catch (const std::exception& unforeseen) {
    streams.err << "inspect: internal error, please report it: " << printable(unforeseen.what()) << '\n';
  }
  return kUnusable;
}

}  // namespace etinspect
