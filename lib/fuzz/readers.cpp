// libFuzzer's entry for every reader; ETINSPECT_FUZZ_TARGET chooses one. Where it can, a target goes through
// the whole program, so that what a reader lets pass also meets the linker and the reports.
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "cli/run.h"
#include "load/tensors/npz_reader.h"
#include "load/tensors/reference_values.h"
#include "numerics/tensor_survey.h"
#include "testing/builders.h"

namespace etinspect {
namespace {

std::string data(const std::string& name) { return ETINSPECT_TESTDATA "/" + name; }

void require(bool promise, const std::string& evidence) {
  if (promise) return;
  std::cerr << "broken promise: " << evidence.substr(0, 2000) << '\n';
  std::abort();
}

/// Runs one of `commands` on `input`, and checks what the program promises for any input.
void run_one_of(const std::vector<std::vector<std::string>>& commands, const std::string& input) {
  const std::vector<std::string>& command = commands[std::hash<std::string>()(input) % commands.size()];
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const int status = run(command, {in, out, err, {.width = 80}});
  require(!contains("\n" + err.str(), "\ninspect: internal error") && !contains(err.str(), "\x1b"),
          err.str());
  require(status != 2 || (out.str().empty() && !err.str().empty()), "output beside an error: " + err.str());
  require(!contains(out.str(), "\x1b"), out.str());
  if (status != 2 && (command.back() == "--json" || command.back() == "trace"))
    require(Json::accept(out.str()), out.str());
}

void fuzz_dump(const std::string& input) {
  const std::string record = data("npu/model.etrecord");
  run_one_of(
      {{"-"},
       {"-", "--samples", "--json"},
       {"-", "--etrecord", record, "--by", "module"},
       {"-", "--format", "trace"},
       {"-", "--format", "html"},
       {"-", "--etrecord", data("branch/model.etrecord"), "--format", "folded"},
       {"runs", "-"},
       {"load", "-"},
       {"memory", "-", "--json"},
       {"diff", "-", "-"},
       {"tensors", "-", "--etrecord", data("nan/model.etrecord"), "--debug-buffer", data("nan/debug.bin")},
       {"compare", "-", "--debug-buffer", data("nan/debug.bin"), "--against", "-", "--against-debug-buffer",
        data("types/debug.bin")}},
      input);
}

void fuzz_program(const std::string& input) {
  const std::string dump = data("programs/branch_state/run.etdp");
  const std::string record = data("programs/external/model.etrecord");
  run_one_of({{"program", "-"},
              {"program", "-", "--json"},
              {"program", "-", "--by", "op"},
              {"size", "-"},
              {"size", "-", "--format", "html"},
              {"size", "-", "--etrecord", record, "--by", "module", "--json"},
              {"memory", "--pte", "-"},
              {"memory", "--pte", "-", "--etrecord", record, "--json"},
              {dump, "--pte", "-"},
              {data("programs/external/run.etdp"), "--etrecord", record, "--pte", "-", "--json"}},
             input);
}

void fuzz_weights(const std::string& input) {
  run_one_of({{"program", data("external_weights/model.pte"), "-"},
              {"size", data("programs/external/model.pte"), "-", "--json"}},
             input);
}

/// The input is the name of a case, then its graph and its two maps, a line each.
void fuzz_graph(const std::string& input) {
  const std::vector<std::string_view> lines = split(input, '\n');
  if (lines.size() < 4 || lines[0].empty() ||
      lines[0].find_first_not_of("abcdefghijklmnopqrstuvwxyz_04") != std::string::npos)
    return;
  const std::string folder = data(std::string(lines[0]));
  const std::string record =
      testing::make_zip({{"ETRECORD_V0", ""},
                         {"edge_dialect_exported_program/forward", std::string(lines[1])},
                         {"debug_handle_map", std::string(lines[2])},
                         {"delegate_map", std::string(lines[3])}});
  const std::vector<std::string> values = {folder + "/debug.etdp", "--etrecord", "-", "--debug-buffer",
                                           folder + "/debug.bin"};
  run_one_of({{"graph", "-"},
              {folder + "/run.etdp", "--etrecord", "-", "--json"},
              {folder + "/run.etdp", "--etrecord", "-", "--by", "module"},
              {"compare", values[0], values[1], values[2], values[3], values[4], "--against", values[0],
               "--against-debug-buffer", values[4]}},
             record);
}

void read_elements(const std::optional<Tensor>& tensor) {
  constexpr std::uint64_t kQuick = 100'000;
  if (tensor && tensor->count() < kQuick) stats_of({*tensor});
}

void fuzz_pickle(const std::string& input) {
  for (const auto& [method, cases] : parse_reference_outputs(Bytes(input))) {
    for (const TensorList& outputs : cases) std::ranges::for_each(outputs, read_elements);
  }
}

/// An archive's checksums would stop most changes, so single arrays are inputs too.
void fuzz_npz(const std::string& input) {
  if (!input.starts_with("PK")) return read_elements(parse_npy(Bytes(input)));
  const NpzReader archive("input", Bytes(input));
  for (const std::string& key : archive.keys()) read_elements(archive.find(key));
}

using Target = std::function<void(const std::string&)>;

Target chosen_target() {
  const std::map<std::string, Target> targets = {
      {"dump", fuzz_dump},
      {"console",
       [](const std::string& input) {
         run_one_of({{"-", "--json"},
                     {"tensors", "-"},
                     {"memory", "-"},
                     {"-", data("failed/kernel/model.etrecord")},
                     {"-", data("failed/kernel/model.pte"), data("failed/kernel/model.etrecord")}},
                    input);
       }},
      {"graph", fuzz_graph},
      {"program", fuzz_program},
      {"c_array", fuzz_program},
      {"weights", fuzz_weights},
      {"pickle", fuzz_pickle},
      {"npz", fuzz_npz},
      {"compile",
       [](const std::string& input) {
         run_one_of({{"compile", "-"}, {"compile", "-", "--json"}, {"compile", "-", "--format", "trace"}},
                    input);
       }},
      {"budget",
       [](const std::string& input) {
         run_one_of(
             {{"check", data("npu/run.etdp"), "--etrecord", data("npu/model.etrecord"), "--budget", "-"}},
             input);
       }},
  };
  const char* name = std::getenv("ETINSPECT_FUZZ_TARGET");
  require(name != nullptr && targets.contains(name), "ETINSPECT_FUZZ_TARGET names no target");
  return targets.at(name);
}

}  // namespace
}  // namespace etinspect

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const etinspect::Target kTarget = etinspect::chosen_target();
  try {
    kTarget(std::string(reinterpret_cast<const char*>(bytes), size));
  } catch (const etinspect::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
