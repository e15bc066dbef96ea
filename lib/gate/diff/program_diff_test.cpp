#include "gate/diff/program_diff.h"

#include <memory>

#include "load/etrecord/record_loader.h"
#include "load/pte/program_loader.h"
#include "program/program_totals.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

DescribedProgram stored_program(const std::string& name) {
  return {std::make_shared<const Program>(load_program(name, Bytes(content_of(data(name + ".pte")))))};
}

DescribedProgram stored_program_with_modules(const std::string& folder) {
  const std::string record = data(folder + "/model.etrecord");
  return describe_program(stored_program(folder + "/model").program,
                          std::make_shared<const EtRecord>(load_record(record, Bytes(content_of(record)))));
}

Outcome gate_on_change(const std::string& base, const std::string& changed) {
  return diff_programs(stored_program("changes/" + base), stored_program("changes/" + changed)).outcome(0.15);
}

const ProgramChange& total_named(const ProgramDiff& diff, std::string_view measure) {
  const auto found = std::ranges::find(diff.totals, measure, &ProgramChange::measure);
  REQUIRE(found != diff.totals.end());
  return *found;
}

}  // namespace

TEST_CASE("a change in a program that no total shows does not pass", "[gate]") {
  // Both have one partition and one kernel call.
  CHECK(gate_on_change("fallback/base", "fallback/new") == Outcome::kFailed);
  CHECK(gate_on_change("lowerings/xnnpack", "lowerings/vulkan") == Outcome::kUndecided);
  CHECK(gate_on_change("lowerings/vulkan", "lowerings/xnnpack") != Outcome::kPassed);
  // A custom operator makes the total unknown on both sides.
  CHECK(gate_on_change("custom_op/base", "custom_op/new") == Outcome::kFailed);
  CHECK(gate_on_change("custom_op/new", "custom_op/base") == Outcome::kPassed);
}

TEST_CASE("delegating is no regression, but splitting a partition is", "[gate]") {
  CHECK(gate_on_change("lowerings/portable", "lowerings/xnnpack") == Outcome::kPassed);
  CHECK(gate_on_change("fallback/new", "fallback/base") == Outcome::kPassed);
  CHECK(gate_on_change("lowerings/xnnpack", "lowerings/portable") == Outcome::kFailed);
  CHECK(gate_on_change("lowerings/xnnpack", "lowerings/per_op") == Outcome::kFailed);
}

TEST_CASE("a program's size is gated together with its external weights", "[gate]") {
  CHECK(gate_on_change("weights/inside", "weights/outside") == Outcome::kPassed);
  CHECK(gate_on_change("weights/outside", "weights/inside") == Outcome::kPassed);
  CHECK(gate_on_change("weights/outside", "weights/outside_wide") == Outcome::kFailed);
}

TEST_CASE("the heap is gated, unless work moved into a delegate or the base's is unknown", "[gate]") {
  const auto heap_change = [](const std::string& base, const std::string& changed) {
    return total_named(diff_programs(stored_program(base), stored_program(changed)), "heap_bytes");
  };
  const ProgramChange wider = heap_change("programs/cnn_xnnpack/model", "programs/cnn_wide/model");
  CHECK(wider.outcome(0.15) == Outcome::kFailed);
  CHECK(wider.figures.changed ==
        report({"memory", data("programs/cnn_wide/model.pte")})["footprint"]["heap_bytes"].get<double>());

  const ProgramChange delegated = heap_change("changes/lowerings/portable", "changes/lowerings/xnnpack");
  CHECK(delegated.figures.delta() > 0);
  CHECK(delegated.outcome(0) == Outcome::kPassed);

  const ProgramChange from_gpu = heap_change("changes/lowerings/vulkan", "changes/lowerings/xnnpack");
  CHECK(from_gpu.uncounted_backends == std::vector<std::string>{"VulkanBackend"});
  CHECK(from_gpu.outcome(0) == Outcome::kUndecided);
}

TEST_CASE("layers that lost int8 are named", "[gate]") {
  const DescribedProgram quantized = stored_program_with_modules("programs/cnn_int8");
  const DescribedProgram floating = stored_program_with_modules("programs/cnn_xnnpack");
  const ProgramDiff diff = diff_programs(quantized, floating);
  REQUIRE(!diff.layers.empty());
  std::uint64_t macs = 0;
  for (const ChangedLayer& layer : diff.layers) {
    REQUIRE((layer.base && layer.changed));
    CHECK(layer.base->module == layer.changed->module);
    CHECK(layer.base->dtype == "int8");
    CHECK(layer.changed->dtype == "float32");
    CHECK(layer.changed->bytes == 4 * layer.base->bytes);
    macs += layer.changed->macs.value_or(0);
  }
  CHECK(macs == totals_of(*floating.program).methods.front().cost.macs);
  CHECK(total_named(diff, "float_macs").figures.base == 0);
  CHECK(total_named(diff, "float_macs").figures.changed == static_cast<double>(macs));
  CHECK(diff_programs(floating, floating).layers.empty());
}

TEST_CASE("a layer is found again in another backend's layout, with or without its module", "[gate]") {
  const ProgramDiff by_module = diff_programs(stored_program_with_modules("programs/cnn_xnnpack"),
                                              stored_program_with_modules("programs/cnn_portable"));
  REQUIRE(!by_module.layers.empty());
  for (const ChangedLayer& layer : by_module.layers) {
    REQUIRE(layer.has_left_delegate());
    CHECK(layer.base->module == layer.changed->module);
    CHECK(layer.base->bytes == layer.changed->bytes);
  }
  const ProgramDiff by_place = diff_programs(stored_program("changes/lowerings/xnnpack"),
                                             stored_program("changes/lowerings/portable"));
  REQUIRE(by_place.layers.size() == 3);
  for (const ChangedLayer& layer : by_place.layers) {
    REQUIRE(layer.has_left_delegate());
    CHECK(layer.base->macs == layer.changed->macs);
  }
  CHECK(total_named(by_place, "float_macs").figures.delta() == 0);
}

TEST_CASE("a delegate that cannot be read may take work, and may not lose it", "[gate]") {
  const DescribedProgram portable = stored_program("programs/cnn_portable/model");
  const DescribedProgram npu = stored_program("vendors/ethosu_split/model");
  CHECK(total_named(diff_programs(portable, npu), "macs").outcome(0) == Outcome::kPassed);
  const ProgramDiff lost = diff_programs(npu, portable);
  CHECK(total_named(lost, "known_macs").outcome(0) == Outcome::kUndecided);
  CHECK(!lost.placements.empty());
}

}  // namespace etinspect::testing
