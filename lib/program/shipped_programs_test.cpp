#include <algorithm>
#include <set>

#include "load/pte/coreml_blob.h"
#include "load/pte/target_chip.h"
#include "program/duplicate_weights.h"
#include "program/program_totals.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

Program shipped(const std::string& file) { return load_program(file, Bytes::of_file(data(file))); }

}  // namespace

TEST_CASE("a compile spec names its chip, and one that is damaged names none", "[program]") {
  const std::string qualcomm = content_of(data("vendors/qnn_cnn/compile_spec.bin"));
  CHECK(target_chip("qnn_compile_spec", qualcomm) == "SM8650");
  for (std::size_t size = 0; size < qualcomm.size(); ++size)
    CHECK(target_chip("qnn_compile_spec", qualcomm.substr(0, size)).value_or("SM8650") == "SM8650");
  CHECK(target_chip("compile_flags", "--verbose --accelerator-config=ethos-u55-128 --config=x") ==
        "ethos-u55-128");
  CHECK_FALSE(target_chip("compile_flags", "--verbose"));
  CHECK_FALSE(target_chip("target", ""));
  CHECK(shipped("vendors/ethosu_split/model.pte").targets == std::set<std::string>{"ethos-u85-256"});
  CHECK(program_of("cnn_xnnpack").targets.empty());
}

TEST_CASE("an input shows its dim order", "[program]") {
  const std::string file = data("footprint/channels_last.pte.gz");
  CHECK(report({"program", file})["rows"][0]["inputs"][0]["dim_order"] == Json{0, 2, 3, 1});
  CHECK_THAT(inspect({"program", file}).out, says("channels-last"));
  CHECK(report({"program", program_file("cnn_xnnpack")})["rows"][0]["inputs"][0]["dim_order"] ==
        Json{0, 1, 2, 3});
}

TEST_CASE("a kernel has the dtypes of its tensor arguments", "[program]") {
  const Program llama = program_of("llama_8da4w");
  const std::vector<OperatorTotals> operators = operator_totals_of(llama);
  const auto embedding = std::ranges::find(operators, "aten::embedding.out", &OperatorTotals::key);
  REQUIRE(embedding != operators.end());
  CHECK(embedding->dtypes == std::set{DType::kInt64, DType::kFloat32});
}

TEST_CASE("Cadence's convolutions have the MACs that PyTorch counts for the float model", "[program]") {
  const Program one_d = shipped("vendors/cadence/depthwise_1d.pte");
  CHECK(totals_of(one_d).methods.front().cost.macs == 51'232U);
  const Program two_d = shipped("vendors/cadence/depthwise_2d.pte");
  CHECK(totals_of(two_d).methods.front().cost.macs == 405'536U);
}

TEST_CASE("weights that Core ML methods repeat are duplicates, tensor by tensor", "[program]") {
  const Program copies = shipped("vendors/coreml_methods/copies.pte.gz");
  // Two spare copies of a 96x192 and a 192x64 layer with their biases, in float16.
  constexpr std::uint64_t kFirstLayer = 2 * 96 * 192;
  constexpr std::uint64_t kSpare = 2 * (kFirstLayer + 2 * (192 + 192 * 64 + 64));
  CHECK(wasted_bytes(find_duplicate_weights(copies)) == kSpare);
  CHECK(find_duplicate_weights(shipped("vendors/coreml_methods/shared.pte.gz")).empty());
  CHECK(shipped("vendors/coreml_methods/shared.pte.gz").weights.size() == 1);

  std::string file(copies.file.view());
  const std::uint64_t start = copies.weights.back().offset.value_or(0);
  const std::string weight_file = file.substr(start, copies.weights.back().bytes);
  const FileRange layer = tensors_in_coreml_file(weight_file).front();
  REQUIRE(layer.bytes == kFirstLayer);
  file[start + layer.offset + 5000] ^= 1;
  CHECK(wasted_bytes(find_duplicate_weights(load_program("", Bytes(file)))) == kSpare - kFirstLayer);
  CHECK(tensors_in_coreml_file(std::string_view(weight_file).substr(0, 40'000)).empty());
}

}  // namespace etinspect::testing
