// Writes the man page and the shell completions from the commands' own tables, at build time.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/lists.h"
#include "base/text.h"
#include "cli/help.h"

namespace etinspect {
namespace {

struct CommandHelp : Usage {
  std::vector<OptionGroup> groups;
};

std::vector<CommandHelp> all_commands() {
  return mapped(kCommands, [](CommandMaker* make) {
    return CommandHelp{make()->usage(), make()->options()};
  });
}

std::vector<Option> options_of(const CommandHelp& command) {
  std::vector<Option> options = {{"--help,-h", "", "Show the help"}, {"--version", "", "Show the version"}};
  for (const OptionGroup& group : command.groups) append(options, group.options);
  return options;
}

std::string command_names(const std::vector<CommandHelp>& commands, std::string_view separator) {
  return join(mapped(commands, [](const CommandHelp& each) { return std::string(each.name); }), separator);
}

/// Puts `escape` in front of each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special, std::string_view escape) {
  std::string result;
  for (const char c : text) result.append(contains(special, {&c, 1}) ? escape : "").append(1, c);
  return result;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-", "\\"); }

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string page = fmt::format(
      ".TH INSPECT 1 \"\" \"etinspect {}\"\n.SH NAME\ninspect, etinspect \\- {}\n.SH SYNOPSIS\n.B "
      "inspect\n[COMMAND] FILE... [OPTION]...\n"
      ".SH DESCRIPTION\nReads the ETDump files that the ExecuTorch runtime records, and ties their events to "
      "the graph in an ETRecord.\n"
      "A dump may be gzipped, in base64 or inside a console log; \\- is standard input. The default command "
      "is events.\n.SH COMMANDS\n",
      kVersion, kTagline);
  // A group that several commands share is described once, under the first.
  std::vector<std::string> described;
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS {} {}\n{}.\n", command.name, command.operands, roff(command.summary));
    std::vector<std::string> shared;
    for (const Example& example : command.examples)
      page += fmt::format(".TP\n{}\n.B {}\n", roff(example.purpose), roff(example.line));
    for (const OptionGroup& group : command.groups) {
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
                    "COLUMNS\nThe width that tables fit.\n",
                    kStatuses);
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string options_by_command;
  std::string values;
  for (const CommandHelp& command : commands) {
    std::string names;
    for (const Option& option : options_of(command)) {
      for (const std::string_view name : split(option.names, ',')) {
        names += fmt::format(" {}", name);
        if (option.value.empty() || option.value.starts_with("FILE")) continue;
        values += fmt::format("    {}:{}) words='{}'; compopt +o default 2>/dev/null ;;\n", command.name,
                              name, join(option.choices, " "));
      }
    }
    options_by_command +=
        fmt::format("    {}:*) [[ $word == -* ]] && words='{}' ;;\n", command.name, trim(names));
  }
  return fmt::format(R"bash(_etinspect() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command=events words=
  case ${{COMP_WORDS[1]}} in {}) command=${{COMP_WORDS[1]}} ;; esac
  case $command:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}{}  esac
  [[ $COMP_CWORD == 1 && $word != -* ]] && words='{}'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ $COMP_CWORD == 1 ]] && compgen -f -- "$word")
}}
complete -o default -o filenames -F _etinspect inspect etinspect
)bash",
                     command_names(commands, "|"), values, options_by_command, command_names(commands, " "));
}

std::string zsh_completion(const std::vector<CommandHelp>& commands) {
  std::string script = fmt::format(
      "#compdef inspect etinspect\nlocal command=events\nif (( CURRENT == 2 )) && [[ $words[2] != -* ]]; "
      "then\n  compadd {}\n  _files\n  return\nfi\n"
      "case $words[2] in ({}) command=$words[2]; shift words; (( CURRENT-- )) ;; esac\ncase $command in\n",
      command_names(commands, " "), command_names(commands, "|"));
  for (const CommandHelp& command : commands) {
    script += fmt::format("  ({}) _arguments \\\n", command.name);
    for (const Option& option : options_of(command)) {
      const std::string action = option.value.starts_with("FILE") ? "_files"
                                 : option.choices.empty()         ? " "
                                                                  : "(" + join(option.choices, " ") + ")";
      for (const std::string_view name : split(option.names, ',')) {
        script += fmt::format("    \"{}{}[{}]{}\" \\\n", option.repeats ? "*" : "", name,
                              escaped(option.help, "[]:`\"$", "\\"),
                              option.value.empty() ? "" : ":value:" + action);
      }
    }
    script += "    '*:file:_files' ;;\n";
  }
  return script + "esac\n";
}

std::string fish_completion(const std::vector<CommandHelp>& commands) {
  const auto line = [](const std::string& rest) { return "complete -c inspect -c etinspect " + rest + "\n"; };
  const std::string names = command_names(commands, " ");
  std::string script;
  for (const CommandHelp& command : commands) {
    script += line(fmt::format("-n __fish_use_subcommand -a {} -d '{}'", command.name,
                               escaped(command.summary, "'", "\\")));
    const std::string condition =
        &command == commands.data()
            ? fmt::format("not __fish_seen_subcommand_from{}", names.substr(command.name.size()))
            : fmt::format("__fish_seen_subcommand_from {}", command.name);
    for (const Option& option : options_of(command)) {
      std::string spec;
      for (const std::string_view name : split(option.names, ','))
        spec += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                       : fmt::format(" -s {}", name.substr(1));
      if (!option.value.empty())
        spec +=
            option.value.starts_with("FILE") ? " -r" : fmt::format(" -x -a '{}'", join(option.choices, " "));
      script += line(fmt::format("-n '{}'{} -d '{}'", condition, spec, escaped(option.help, "'", "\\")));
    }
  }
  return script;
}

}  // namespace
}  // namespace etinspect

int main(int argc, char** argv) {
  using namespace etinspect;
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);
  const std::vector<CommandHelp> commands = all_commands();
  const auto write = [&](const char* name, const std::string& text) {
    return static_cast<bool>(std::ofstream(folder / name) << text << std::flush);
  };
  const bool written =
      write("inspect.1", man_page(commands)) && write("inspect.bash", bash_completion(commands)) &&
      write("inspect.zsh", zsh_completion(commands)) && write("inspect.fish", fish_completion(commands));
  return written ? 0 : 2;
}
