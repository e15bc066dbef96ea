#include "bench/workloads.h"

#include <fmt/format.h>

#include "bench/figures.h"

namespace etinspect::bench {

std::vector<CommandLine> dump_commands() {
  return {{"events"},
          {"events", "--json"},
          {"events", "--by", "module"},
          {"events", "--format", "trace"},
          {"events", "--format", "folded"},
          {"events", "--format", "html"},
          {"runs"},
          {"load"},
          {"memory"},
          {"check"},
          {"diff"},
          {"tensors"},
          {"compare"}};
}

bool reads_values(const CommandLine& command) { return command[0] == "tensors" || command[0] == "compare"; }

CommandLine applied(const Setting& setting, const CommandLine& command, const CommandLine& dumps,
                    const std::string& record) {
  const CommandLine symbols = record.empty() ? CommandLine() : CommandLine{"--etrecord", record};
  const std::string values = setting.input("values.bin");
  if (command[0] == "diff")
    return command + CommandLine{"--base"} + dumps + CommandLine{"--new"} + dumps + symbols;
  CommandLine line = command + dumps + symbols;
  if (command[0] == "check") line = line + CommandLine{"--budget", setting.input("budget.json")};
  if (reads_values(command)) line = line + CommandLine{"--debug-buffer", values};
  if (command[0] == "compare")
    line = line + CommandLine{"--against", dumps[0], "--against-debug-buffer", values};
  return line;
}

CommandLine on_input(const Setting& setting, const CommandLine& command, const std::string& stem) {
  const std::string record = setting.input(stem + ".etrecord");
  return applied(setting, command, {setting.input(stem + ".etdp")},
                 std::filesystem::exists(record) ? record : "");
}

CommandLine on_pool(const Setting& setting, const CommandLine& command, int count) {
  CommandLine dumps;
  for (int i = 0; i < count; ++i) dumps.push_back(setting.input(fmt::format("pooled_{}.etdp", i)));
  return applied(setting, command, dumps, setting.recording("transformer_xnnpack/model.etrecord"));
}

}  // namespace etinspect::bench
