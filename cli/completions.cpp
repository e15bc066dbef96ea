#include "cli/completions.h"

#include <fmt/format.h>

#include <vector>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/recorder.h"

namespace etinspect {
namespace {

/// The options are tied to a command that is gone, so only their texts may be used.
struct CommandHelp : Usage {
  std::vector<OptionGroup> groups;
};

std::vector<CommandHelp> all_commands() {
  std::vector<CommandHelp> commands = mapped(kCommands, [](CommandMaker* make) {
    return CommandHelp{make()->usage(), make()->options()};
  });
  commands.push_back({recorder_usage(), {}});
  return commands;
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
      "_etinspect_complete() {{\nlocal command=events\nif (( CURRENT == 2 )) && [[ $words[2] != -* ]]; "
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
  return script + "esac\n}\ncompdef _etinspect_complete inspect etinspect\n";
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

std::string completion_script(std::string_view shell) {
  if (shell == "bash") return bash_completion(all_commands());
  if (shell == "zsh") return zsh_completion(all_commands());
  if (shell == "fish") return fish_completion(all_commands());
  fail("--completions takes bash, zsh or fish");
}

}  // namespace etinspect
