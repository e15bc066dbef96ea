#include <map>

#include "link/symbols.h"
#include "program/duplicate_weights.h"
#include "program/file_parts.h"
#include "program/memory_plan.h"
#include "program/program_totals.h"
#include "testing/made_program.h"
#include "testing/programs.h"

namespace etinspect {
namespace {

using namespace testing;

TEST_CASE("lifetimes and the peak follow from the instructions", "[program]") {
  for_each_true_method([](const Program&, const ProgramMethod& method, const Json& truth) {
    const MemoryPlan plan = memory_plan_of(method);
    Json tensors = Json::array();
    for (const PlannedTensor& tensor : plan.tensors) {
      tensors.push_back({{"value", or_null(tensor.value)},
                         {"buffer", tensor.place.buffer},
                         {"offset", tensor.place.offset},
                         {"bytes", tensor.bytes},
                         {"first", tensor.first},
                         {"last", tensor.last}});
    }
    // The true lifetimes end at a tensor's last mention, though its bytes live on in a view.
    Json expected = truth["planned_memory"]["tensors"];
    REQUIRE(tensors.size() == expected.size());
    for (std::size_t i = 1; i < tensors.size(); ++i) {
      if (plan.tensors[i].role == TensorRole::kView) expected[i - 1]["last"] = expected[i]["last"];
    }
    CHECK(tensors == expected);
    if (method.is_constant()) return;
    CHECK(plan.peak_bytes == truth["planned_memory"]["peak_live_bytes"]);
    CHECK(plan.peak_instruction == truth["planned_memory"]["peak_instruction"]);
  });
}

TEST_CASE("a tensor from before a loop lives to the loop's end", "[program]") {
  ProgramMethod method = load_program("", Bytes(make_program({.layers = 3}).bytes())).methods.front();
  method.plan.instructions[3] = {.kind = InstructionKind::kJump, .destination = 1};
  const std::vector<PlannedTensor> tensors = planned_tensors(method);
  CHECK(tensors[0].last == 0);
  CHECK(tensors[1].last == 3);
  CHECK(tensors[2].last == 2);
}

TEST_CASE("a view that has no instruction keeps its source alive, and is no state", "[program]") {
  const Program program = load_program("", Bytes::of_file(program_file("small", "views.pte")));
  const MemoryPlan plan = memory_plan_of(program.methods.front());
  // By the lifetimes that the exporter's planner used. Going by mentions alone gives 2,048 less.
  CHECK(plan.peak_bytes == 53'248);
  CHECK(plan.state_bytes == 0);
  CHECK(std::ranges::count(plan.tensors, TensorRole::kView, &PlannedTensor::role) == 2);
}

TEST_CASE("transposed, grouped and 1-D convolutions have the MACs that PyTorch counts", "[program]") {
  for (const char* file : {"transposed.pte", "transposed_xnnpack.pte"}) {
    const Program program = load_program("", Bytes::of_file(program_file("small", file)));
    CHECK(totals_of(program).methods.front().cost.macs == 197'144);
  }
}

TEST_CASE("a KV cache is told from other state", "[program]") {
  const Program llama = program_of("llama_8da4w");
  const Program whisper = program_of("whisper");
  const Program counter = program_of("branch_state");
  // Layers, keys and values, positions, width, bytes.
  CHECK(memory_plan_of(*whisper.find("text_decoder")).kv_cache_bytes == 2 * 2 * 64 * 32 * 4);
  CHECK(has_kv_cache(llama, *llama.find("forward")));
  CHECK_FALSE(has_kv_cache(llama, *llama.find("use_kv_cache")));
  CHECK_FALSE(has_kv_cache(whisper, *whisper.find("encoder")));
  CHECK_FALSE(has_kv_cache(counter, counter.methods.front()));
  CHECK(memory_plan_of(counter.methods.front()).state_bytes == 512);
}

TEST_CASE("the parts of a file add up to it, and its weights to the deserialiser's", "[program]") {
  for (const std::string& name : kProgramCases) {
    const Program program = program_of(name);
    const WeightOwners owners = owners_of(program, nullptr);
    std::map<PartKind, std::uint64_t> bytes;
    std::uint64_t total = 0;
    for (const FilePart& part : parts_of(program, owners)) {
      bytes[part.kind] += part.bytes;
      total += part.bytes;
    }
    INFO(name);
    CHECK(total == program.file.size());
    // The methods of `two_methods` share all their weights, and one of its constant methods returns 16 bytes.
    const Json truth = truth_of(name)["methods"][0]["constant_bytes"];
    CHECK(bytes[PartKind::kConstants] ==
          truth["program"].get<std::uint64_t>() + (name == "two_methods" ? 16 : 0));
    CHECK(bytes[PartKind::kState] == truth["state"]);
    CHECK(bytes[PartKind::kDelegateWeights] + external_bytes(program) ==
          truth["delegates"].get<std::uint64_t>() + truth["external"].get<std::uint64_t>());
  }
}

TEST_CASE("a blob's nodes are in the modules that the exporter saw, with a handle or without", "[program]") {
  for_each_true_method([](const Program& program, const ProgramMethod& method, const Json& truth) {
    const EtRecord record = record_of_program(program.name);
    Symbols symbols(&record, &program);
    for (const Json& kernel : truth["kernels"]) {
      if (kernel["macs"] == 0 || kernel["module"].is_null() || kernel["added_by_runtime"] == true) continue;
      CHECK(or_null(symbols.of_blob_node(method.name, kernel["instruction"], kernel["xnode"]).module) ==
            kernel["module"]);
    }
  });
}

TEST_CASE("only weights that are the same throughout are duplicates", "[program]") {
  constexpr std::size_t kBytes = 1024;
  std::string file = make_program({.layers = 6, .weight_bytes = kBytes}).bytes();
  const std::size_t start = file.size() - 6 * kBytes;
  file[start + kBytes - 1] = 1;
  for (const std::size_t weight : {2U, 4U}) file[start + weight * kBytes + 700] = 2;
  const std::vector<DuplicateWeights> duplicates = find_duplicate_weights(load_program("", Bytes(file)));
  REQUIRE(duplicates.size() == 2);
  CHECK(duplicates[0].copies == std::vector<WeightId>{1, 3, 5});
  CHECK(duplicates[1].copies == std::vector<WeightId>{2, 4});
  CHECK(wasted_bytes(duplicates) == 3 * kBytes);
}

}  // namespace

}  // namespace etinspect
