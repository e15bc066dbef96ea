#include "bench/programs.h"

#include <fstream>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "bench/process.h"
#include "testing/made_program.h"

namespace etinspect::bench {
namespace {

/// Weights start alike and differ only at their ends, except for each eighth, which repeats the one before
/// it. That is the most that finding duplicates can be made to read.
void write_program(const std::filesystem::path& path, const testing::ProgramRecipe& recipe) {
  std::ofstream file(path, std::ios::binary);
  file << testing::make_program(recipe).tables;
  std::string weight(recipe.weight_bytes, 'w');
  for (std::size_t i = 0; i < recipe.methods * recipe.layers; ++i) {
    if (i % 8 != 7) weight.replace(weight.size() - 8, 8, fmt::format("{:08}", i));
    file << weight;
  }
  if (!file.flush()) fail("{}: cannot be written", path.string());
}

std::string time_and_memory(const Cost& cost) {
  return fmt::format(
      "{} ms, {:.0f} MB",
      cost.seconds < 0.1 ? fmt::format("{:.3g}", cost.seconds * 1e3) : with_thousands(cost.seconds * 1e3),
      cost.megabytes);
}

}  // namespace

void make_program_inputs(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  write_program(folder / "heavy.pte", {.layers = 1024, .weight_bytes = 4 << 20});
  write_program(folder / "light.pte", {.layers = 1024, .weight_bytes = 8});
  write_program(folder / "instructions.pte", {.layers = 5'000, .weight_bytes = 8});
  write_program(folder / "instructions_more.pte", {.layers = 50'000, .weight_bytes = 8});
  write_program(folder / "methods.pte", {.methods = 200, .layers = 20, .weight_bytes = 8});
  write_program(folder / "methods_more.pte", {.methods = 2'000, .layers = 20, .weight_bytes = 8});
}

void measure_programs(const std::string& inspect, const std::filesystem::path& folder) {
  const auto on = [&](CommandLine command, const std::string& file) {
    command.insert(command.begin(), inspect);
    command.push_back((folder / (file + ".pte")).string());
    return command;
  };
  const auto compare = [&](const std::string& command, std::string_view other_name, const CommandLine& other,
                           int rounds) {
    const std::vector<Cost> costs = side_by_side({on({command}, "heavy"), other}, rounds);
    std::cout << fmt::format("| `{}` | {} | {}: {} | {:.2f} times the time |", command,
                             time_and_memory(costs[0]), other_name, time_and_memory(costs[1]),
                             costs[0].seconds / costs[1].seconds)
              << std::endl;
  };
  std::cout << "\n| On a .pte with 4 GiB of weights | inspect | Beside it | Ratio |\n|---|---|---|---|\n";
  for (const char* command : {"program", "memory"})
    compare(command, "without them", on({command}, "light"), 101);
  compare("size", "`md5sum`", {"md5sum", (folder / "heavy.pte").string()}, 3);

  std::cout << "\n| Command | 10 times the instructions | 10 times the methods |\n|---|--:|--:|\n";
  for (const CommandLine& command : std::vector<CommandLine>{
           {"program"}, {"program", "--json"}, {"size"}, {"memory"}, {"memory", "--json"}}) {
    const auto growth = [&](const std::string& file) {
      const std::vector<Cost> costs = side_by_side({on(command, file), on(command, file + "_more")}, 7);
      return costs[1].seconds / costs[0].seconds;
    };
    std::cout << fmt::format("| `{}` | {:.1f} | {:.1f} |", join(command, " "), growth("instructions"),
                             growth("methods"))
              << std::endl;
  }
}

}  // namespace etinspect::bench
