// Runs whole processes side by side and prints their ratios as Markdown. docs/performance.md has the method.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "bench/inputs.h"
#include "bench/process.h"

namespace etinspect::bench {
namespace {

CommandLine operator+(CommandLine first, const CommandLine& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string cost_text(const Cost& cost) {
  const std::string time =
      cost.seconds < 1 ? fmt::format("{:.3g} ms", cost.seconds * 1e3) : fmt::format("{:.3g} s", cost.seconds);
  return fmt::format("{}, {} MB", time, with_thousands(cost.megabytes));
}

class Benchmark {
 public:
  Benchmark(std::string program, std::string testdata, std::string inputs, std::string python)
      : inspect_{std::move(program)},
        testdata_(std::move(testdata)),
        inputs_(std::move(inputs)),
        python_(std::move(python)) {}

  void run() const {
    std::cout << "| Work | inspect | Beside it | Ratio |\n|---|---|---|---|\n";
    const std::string mlp = testdata_ + "/mlp/run.etdp";
    const std::string mlp_record = testdata_ + "/mlp/model.etrecord";
    against_peer("`mlp`, 20 runs", mlp, mlp_record, 3);
    against_peer("`deep_transformer`, 610,000 events", input("deep_250.etdp"), input("deep.etrecord"), 1);
    const CommandLine deep =
        inspect_ + CommandLine{input("deep_2500.etdp"), "--etrecord", input("deep.etrecord")};
    compare("The same, 6.1 million events, 425 MB", deep, "`md5sum`", {"md5sum", deep[1]}, 7);
    compare("That as JSON", deep + CommandLine{"--json"}, "`md5sum`", {"md5sum", deep[1]}, 7);
    compare("An ETRecord with 1 GiB of weights",
            inspect_ + CommandLine{mlp, "--etrecord", input("heavy.etrecord")}, "without them",
            inspect_ + CommandLine{mlp, "--etrecord", mlp_record}, 101);
    compare("1,000 dumps pooled", inspect_ + pooled(1000), "100 dumps", inspect_ + pooled(100), 7);
    compare("`tensors` over 1 GB",
            inspect_ + CommandLine{"tensors", input("values.etdp"), "--debug-buffer", input("values.bin")},
            "`md5sum`", {"md5sum", input("values.bin")}, 3);
    scaling();
  }

 private:
  [[nodiscard]] std::string input(const std::string& name) const { return inputs_ + "/" + name; }

  [[nodiscard]] CommandLine pooled(int count) const {
    CommandLine words;
    for (int i = 0; i < count; ++i) words.push_back(input(fmt::format("pooled_{}.etdp", i)));
    return words + CommandLine{"--etrecord", testdata_ + "/transformer_xnnpack/model.etrecord"};
  }

  static void compare(std::string_view work, const CommandLine& ours, std::string_view other_name,
                      const CommandLine& other, int rounds) {
    const std::vector<Cost> costs = side_by_side({ours, other}, rounds);
    std::cout << fmt::format("| {} | {} | {}: {} | {:.2f} times the time |", work, cost_text(costs[0]),
                             other_name, cost_text(costs[1]), costs[0].seconds / costs[1].seconds)
              << std::endl;
  }

  void against_peer(std::string_view work, const std::string& dump, const std::string& record,
                    int peer_rounds) const {
    const CommandLine flags = {"--etdump_path", dump, "--etrecord_path", record};
    const Cost ours = side_by_side({inspect_ + flags}, 21).front();
    std::string beside = "no --peer | ";
    if (!python_.empty()) {
      const Cost peer =
          side_by_side({CommandLine{python_, "-m", "executorch.devtools.inspector.inspector_cli"} + flags},
                       peer_rounds)
              .front();
      beside = fmt::format("Python Inspector: {} | {} times faster", cost_text(peer),
                           with_thousands(peer.seconds / ours.seconds));
    }
    std::cout << fmt::format("| {} | {} | {} |", work, cost_text(ours), beside) << std::endl;
  }

  [[nodiscard]] static std::string growth(const CommandLine& small, const CommandLine& large) {
    const std::vector<Cost> costs = side_by_side({small, large}, 7);
    return fmt::format("{:.1f}", costs[1].seconds / costs[0].seconds);
  }

  void scaling() const {
    std::cout
        << "\n| Command | 10 times the runs | 10 times the nodes | 10 times the dumps |\n|---|--:|--:|--:|\n";
    const std::vector<CommandLine> commands = {{"events"},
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
    for (const CommandLine& command : commands) {
      const bool reads_values = command[0] == "tensors" || command[0] == "compare";
      const auto on = [&](const CommandLine& profile) {
        if (command[0] == "diff")
          return inspect_ + command + CommandLine{"--base"} +
                 CommandLine(profile.begin(), profile.end() - 2) + CommandLine{"--new"} + profile;
        CommandLine line = inspect_ + command + profile;
        if (command[0] == "check") return line + CommandLine{"--budget", input("budget.json")};
        if (reads_values) line = line + CommandLine{"--debug-buffer", input("values.bin")};
        return command[0] == "compare" ? line + CommandLine{"--against", profile[0], "--against-debug-buffer",
                                                            input("values.bin")}
                                       : line;
      };
      const auto chain = [&](const std::string& name) {
        return on({input(name + ".etdp"), "--etrecord", input(name + ".etrecord")});
      };
      std::cout << fmt::format("| `{}` | {} | {} | {} |", join(command, " "),
                               growth(chain("chain"), chain("chain_runs")),
                               growth(chain("chain"), chain("chain_nodes")),
                               reads_values ? "" : growth(on(pooled(100)), on(pooled(1000))))
                << std::endl;
    }
    const auto alone = [&](const char* command, const char* file) {
      return inspect_ + CommandLine{command, input(file)};
    };
    std::cout << fmt::format("| `graph` | | {} | |\n", growth(alone("graph", "chain.etrecord"),
                                                              alone("graph", "chain_nodes.etrecord")));
    std::cout << fmt::format("| `compile`, by its spans | {} | | |\n",
                             growth(alone("compile", "compile.json"), alone("compile", "compile_more.json")));
  }

  CommandLine inspect_;
  std::string testdata_;
  std::string inputs_;
  std::string python_;
};

}  // namespace
}  // namespace etinspect::bench

int main(int argc, char** argv) try {
  using namespace etinspect::bench;
  const CommandLine words(argv, argv + argc);
  if (argc == 4 && words[1] == "--make-inputs") {
    make_inputs(words[2], words[3]);
    return 0;
  }
  if (argc != 4 && (argc != 6 || words[4] != "--peer"))
    etinspect::fail("usage: etinspect_bench INSPECT TESTDATA SCRATCH [--peer PYTHON]");
  const std::string inputs = words[3] + "/etinspect-bench-inputs";
  // In a process of their own, since a child's peak memory starts at its parent's.
  side_by_side({{words[0], "--make-inputs", words[2], inputs}}, 1);
  ::sync();
  Benchmark(words[1], words[2], inputs, argc == 6 ? words[5] : "").run();
  std::filesystem::remove_all(inputs);
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "bench: " << problem.what() << '\n';
  return 2;
}
