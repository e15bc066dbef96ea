// Runs whole processes side by side and prints what it finds as Markdown.
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "bench/process.h"
#include "bench/sections.h"

namespace etinspect::bench {
namespace {

constexpr std::string_view kUsage =
    "usage: etinspect_bench INSPECT TESTDATA SCRATCH [speed|growth|programs|gates|baseline]... "
    "[--peer PYTHON] [--baseline INSPECT] [--noisy FOLDER] [--draws N]";

struct Request {
  Setting setting;
  std::set<std::string> sections;
};

Request read_request(const CommandLine& words) {
  if (words.size() < 4) fail("{}", kUsage);
  const std::set<std::string> known = {"speed", "growth", "programs", "gates", "baseline"};
  std::map<std::string, std::string> options = {
      {"--peer", ""}, {"--baseline", ""}, {"--noisy", words[2] + "/noisy"}, {"--draws", "1000"}};
  std::set<std::string> sections;
  for (std::size_t i = 4; i < words.size(); ++i) {
    if (known.contains(words[i])) {
      sections.insert(words[i]);
    } else if (options.contains(words[i]) && i + 1 < words.size()) {
      options[words[i]] = words[i + 1];
      ++i;
    } else {
      fail("{}", kUsage);
    }
  }
  if (sections.contains("baseline") && options["--baseline"].empty()) fail("{}", kUsage);
  const int draws = parse_number<int>(options["--draws"]).value_or(0);
  if (draws < 1) fail("{}", kUsage);
  return {{words[1], words[2], words[3] + "/etinspect-bench-inputs", options["--peer"], options["--baseline"],
           options["--noisy"], draws},
          sections.empty() ? known : sections};
}

void run(const std::string& self, const Request& request) {
  const Setting& setting = request.setting;
  const auto wants = [&](const char* section) { return request.sections.contains(section); };
  // Inputs are generated in another process. A child inherits its parent's peak memory, which would
  // spoil every measurement.
  const auto make = [&](const char* what) {
    side_by_side({{self, what, setting.testdata.string(), setting.inputs.string()}}, 1);
    ::sync();
  };
  if (wants("speed") || wants("growth") || wants("baseline")) make("--make-inputs");
  if (wants("speed")) measure_speed(setting);
  if (wants("growth")) measure_growth(setting);
  if (wants("baseline") && !setting.baseline.empty()) measure_against_baseline(setting);
  std::filesystem::remove_all(setting.inputs);
  if (wants("programs")) {
    make("--make-programs");
    measure_programs(setting);
    std::filesystem::remove_all(setting.inputs);
  }
  if (wants("gates")) measure_gates(setting);
}

}  // namespace
}  // namespace etinspect::bench

int main(int argc, char** argv) try {
  using namespace etinspect::bench;
  const CommandLine words(argv, argv + argc);
  if (argc == 4 && words[1] == "--make-inputs") {
    make_inputs(words[2], words[3]);
  } else if (argc == 4 && words[1] == "--make-programs") {
    make_program_inputs(words[3]);
  } else {
    run(words[0], read_request(words));
  }
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "bench: " << problem.what() << '\n';
  return 2;
}
