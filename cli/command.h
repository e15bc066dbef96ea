#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/outcome.h"
#include "cli/files/outputs.h"
#include "cli/option_needs.h"

namespace etinspect {

struct Example {
  std::string_view line;
  std::string_view purpose;
};

struct Usage {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::vector<Example> examples;
};

/// A command owns its options: `options` ties them to its members, and the parser fills those in.
class Command : public ParsedOptions {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  [[nodiscard]] virtual Usage usage() const = 0;
  virtual std::vector<OptionGroup> options() = 0;
  /// One JSON Schema for each form of the command's report.
  [[nodiscard]] virtual std::vector<ReportSchema> schemas() const = 0;
  virtual Outcome run(Inputs& inputs, Outputs& outputs) = 0;
};

using CommandMaker = std::unique_ptr<Command>();

CommandMaker events_command, advise_command, runs_command, load_command, tokens_command, program_command,
    size_command, memory_command, graph_command, diff_command, check_command, trend_command, tensors_command,
    compare_command, compile_command;

/// The first is the default.
inline constexpr std::array kCommands = {events_command,  advise_command,  runs_command,   load_command,
                                         tokens_command,  program_command, size_command,   memory_command,
                                         graph_command,   diff_command,    check_command,  trend_command,
                                         tensors_command, compare_command, compile_command};

/// Does the work of `inspect compare` for `inspect events --compare_results`.
Outcome compare_with_reference(const Profile& profile, const std::string& debug_buffer, Inputs& inputs,
                               Outputs& outputs);

}  // namespace etinspect
