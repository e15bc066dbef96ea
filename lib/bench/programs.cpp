#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "bench/figures.h"
#include "bench/sections.h"
#include "testing/made_program.h"

namespace etinspect::bench {
namespace {

/// The worst case for finding duplicate weights: all weights are equal but for their last bytes, and every
/// eighth is a true duplicate of the one before it.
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

void measure_programs(const Setting& setting) {
  const auto on = [&](const CommandLine& command, const std::string& file) {
    return CommandLine{setting.inspect} + command + CommandLine{setting.input(file + ".pte")};
  };
  print_line("\n| On a .pte with 4 GiB of weights | inspect | Beside it | Ratio |\n|---|---|---|---|");
  for (const std::string command : {"program", "memory"})
    print_ratio(fmt::format("`{}`", command), on({command}, "heavy"), "without them", on({command}, "light"),
                101);
  print_ratio("`size`", on({"size"}, "heavy"), "`md5sum`", {"md5sum", setting.input("heavy.pte")}, 3);

  print_line("\n| Command | 10 times the instructions | 10 times the methods |\n|---|--:|--:|");
  for (const CommandLine& command : std::vector<CommandLine>{
           {"program"}, {"program", "--json"}, {"size"}, {"memory"}, {"memory", "--json"}}) {
    const auto by = [&](const std::string& file) {
      return growth(on(command, file), on(command, file + "_more"));
    };
    print_line(fmt::format("| `{}` | {} | {} |", join(command, " "), by("instructions"), by("methods")));
  }
}

}  // namespace etinspect::bench
