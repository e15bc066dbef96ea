#include <fmt/format.h>

#include "base/text.h"
#include "bench/figures.h"
#include "bench/workloads.h"

namespace etinspect::bench {

void measure_growth(const Setting& setting) {
  const CommandLine inspect = {setting.inspect};
  const auto between = [&](const CommandLine& command, const std::string& small, const std::string& large) {
    return growth(inspect + on_input(setting, command, small), inspect + on_input(setting, command, large));
  };
  const auto alone = [&](const std::string& command, const std::string& small, const std::string& large) {
    return growth(inspect + CommandLine{command, setting.input(small)},
                  inspect + CommandLine{command, setting.input(large)});
  };
  print_line(
      "\n| Command | 10 times the runs | 10 times the nodes | 10 times the dumps |\n|---|--:|--:|--:|");
  std::vector<CommandLine> commands = dump_commands();
  commands.push_back({"advise"});
  for (const CommandLine& command : commands) {
    const std::string by_dumps = reads_values(command) ? ""
                                                       : growth(inspect + on_pool(setting, command, 100),
                                                                inspect + on_pool(setting, command, 1000));
    print_line(fmt::format("| `{}` | {} | {} | {} |", join(command, " "),
                           between(command, "chain", "chain_runs"), between(command, "chain", "chain_nodes"),
                           by_dumps));
  }
  print_line(fmt::format("| `graph` | | {} | |", alone("graph", "chain.etrecord", "chain_nodes.etrecord")));
  print_line(fmt::format("| `compile`, by its spans | {} | | |",
                         alone("compile", "compile.json", "compile_more.json")));

  print_line("\n| Work | inspect | Beside it | Ratio |\n|---|---|---|---|");
  const auto print = [&](std::string_view work, const std::string& command, const std::string& stem,
                         std::string_view tenth) {
    print_ratio(work, inspect + on_input(setting, {command}, stem + "_more"), tenth,
                inspect + on_input(setting, {command}, stem), 5);
  };
  print("`diff` of 2,000 differently named runs", "diff", "named", "200");
  print("`diff` of 2,000 runs that each log another event", "diff", "unlike", "200");
  print("The profile of 300 methods", "events", "methods", "30");
  print("`compare` of 250,000 small values", "compare", "small_values", "25,000");
}

}  // namespace etinspect::bench
