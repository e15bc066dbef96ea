// Writes the man page from the commands' own descriptions, at build time.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "cli/help.h"
#include "cli/recorder.h"

namespace etinspect {
namespace {

/// Keeps roff from reading a leading dot as a request, and from turning an option's dashes into hyphens.
std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) result.append(c == '-' ? "\\" : "").append(1, c);
  return result;
}

/// A command's heading, summary and examples.
std::string section_start(const Usage& command) {
  std::string text = fmt::format(".SS {} {}\n{}.\n", command.name, command.operands, roff(command.summary));
  for (const Example& example : command.examples)
    text += fmt::format(".TP\n{}\n.B {}\n", roff(example.purpose), roff(example.line));
  return text;
}

std::string man_page() {
  std::string page = fmt::format(
      ".TH INSPECT 1 \"\" \"etinspect {}\"\n.SH NAME\ninspect, etinspect \\- {}\n.SH SYNOPSIS\n.B "
      "inspect\n[COMMAND] FILE... [OPTION]...\n"
      ".SH DESCRIPTION\n{}\nThe default command is events.\n.PP\n.B inspect \\-\\-completions SHELL\n"
      "prints the completion script for bash, zsh or fish.\n.SH COMMANDS\n",
      kVersion, kTagline, roff(kFilesHelp));
  page += section_start(recorder_usage());
  // A group that several commands share is described once, under the first.
  std::vector<std::string> described;
  for (CommandMaker* make : kCommands) {
    const std::unique_ptr<Command> made = make();
    page += section_start(made->usage());
    std::vector<std::string> shared;
    for (const OptionGroup& group : made->options()) {
      std::string text;
      for (const Option& option : group.options)
        text += fmt::format(".TP\n.B {}\n{}.\n", roff(usage_of(option)), roff(description_of(option)));
      if (std::ranges::count(described, text) > 0) {
        shared.emplace_back(group.title);
      } else {
        page += fmt::format(".PP\n.I {}\n{}", group.title, described.emplace_back(text));
      }
    }
    if (!shared.empty())
      page += fmt::format(".PP\nIt also takes the options under {}.\n", join(shared, ", "));
  }
  return page + fmt::format(
                    ".SH EXIT STATUS\n{}\n.SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n.TP\n.B "
                    "FORCE_COLOR, CLICOLOR_FORCE\nTurn colour on in a pipe, as for a CI log.\n.TP\n.B "
                    "COLUMNS\nThe width that tables fit.\n",
                    kStatuses);
}

}  // namespace
}  // namespace etinspect

int main(int argc, char** argv) {
  using namespace etinspect;
  if (argc != 2) return 2;
  const std::filesystem::path path = argv[1];
  std::filesystem::create_directories(path.parent_path());
  const bool written = static_cast<bool>(std::ofstream(path) << man_page() << std::flush);
  return written ? 0 : 2;
}
