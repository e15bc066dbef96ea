#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"
#include "gate/gate.h"

namespace etinspect {

class Session;

/// One table drives the parser, the help, the man page and the shell completions.
struct Option {
  /// Spellings with commas between them, the main one first: "--output,-o".
  std::string_view names;
  /// What it takes, as the help calls it; empty for a flag. "FILE" completes to files, and one that ends
  /// in "..." takes several words.
  std::string_view value;
  std::string_view help;
  std::function<void(Options&, const std::string&)> apply;
  std::vector<std::string> choices;
  bool repeats = false;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

struct Example {
  std::string_view line;
  std::string_view purpose;
};

struct Command {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::vector<OptionGroup> groups;
  std::vector<Example> examples;
  Outcome (*run)(const Options&, Session&) = nullptr;
};

Command events_command();
Command runs_command();
Command load_command();
Command memory_command();
Command graph_command();
Command diff_command();
Command check_command();
Command tensors_command();
Command compare_command();
Command compile_command();

using CommandMaker = Command (*)();
inline constexpr std::array<CommandMaker, 10> kCommands = {
    events_command, runs_command,  load_command,    memory_command,  graph_command,
    diff_command,   check_command, tensors_command, compare_command, compile_command};

/// For `--compare_results`, which asks `events` for this command's work.
Outcome run_compare(const Options& options, Session& session);

// Options that several commands share.
OptionGroup record_options();
OptionGroup run_options();
OptionGroup clock_options();
OptionGroup output_options();
Option unit_option();
Option junit_option();
Option debug_buffer_option();
std::vector<Option> rollup_options();

/// An option that stores its text, or a flag that sets its member.
Option text_option(std::string_view names, std::string_view value, std::string_view help,
                   std::string Options::*member);
Option flag_option(std::string_view names, std::string_view help, bool Options::*member);

}  // namespace etinspect
