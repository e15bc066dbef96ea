#include "program/footprint.h"

#include <algorithm>
#include <memory>

#include "testing/programs.h"

namespace etinspect::testing {
namespace {

std::string measured_file(const std::string& name) { return data("footprint/" + name + ".pte.gz"); }
Program measured_program(const std::string& name) {
  return load_program(name, Bytes::of_file(measured_file(name)));
}

double heap_of_kind(const Footprint& footprint, HeapKind kind) {
  return static_cast<double>(
      sum_of(footprint.parts, [&](const HeapPart& part) { return part.kind == kind ? part.bytes : 0; }));
}

}  // namespace

TEST_CASE("the heap is within 2% of what the runtime took", "[program]") {
  const Json measured = parse_json(content_of(data("footprint/measured.json")));
  REQUIRE(measured.size() == 10);
  for (const auto& entry : measured.items()) {
    INFO(entry.key());
    const Program program = measured_program(entry.key());
    const Footprint footprint = footprint_of(program);
    const auto heap = entry.value()["heap_bytes"].get<double>();
    CHECK(static_cast<double>(footprint.heap_bytes()) == Approx(heap).epsilon(0.02));
    CHECK(footprint.unknown.empty());
    // The workspace and the pointers come with the first run.
    CHECK(heap_of_kind(footprint, HeapKind::kDelegateWorkspace) +
              heap_of_kind(footprint, HeapKind::kDelegateIndirection) ==
          Approx(heap - entry.value()["heap_after_load_bytes"].get<double>()).margin(0.02 * heap));
  }
}

TEST_CASE("each method packs its own weights, and all share one workspace", "[program]") {
  const Program program = measured_program("two_methods");
  const Footprint both = footprint_of(program);
  const Footprint first = footprint_of(program, std::vector{&program.methods.front()});
  CHECK(heap_of_kind(both, HeapKind::kDelegateWeights) ==
        2 * heap_of_kind(first, HeapKind::kDelegateWeights));
  CHECK(std::ranges::count(both.parts, HeapKind::kDelegateWorkspace, &HeapPart::kind) == 1);
}

TEST_CASE("another backend makes the heap a lower bound", "[program]") {
  const Program program = load_program("", Bytes::of_file(data("vendors/ethosu_split/model.pte")));
  const Footprint footprint = footprint_of(program);
  CHECK(footprint.unknown == std::vector<std::string>{"EthosUBackend"});
  const auto arena = std::ranges::find(footprint.parts, HeapKind::kDelegateWorkspace, &HeapPart::kind);
  REQUIRE(arena != footprint.parts.end());
  CHECK(arena->bytes == declared_workspace(program.methods.front()));
  CHECK_FALSE(arena->is_estimated);
}

TEST_CASE("the heap by module adds up, and has each layer's weights and cache", "[program]") {
  const DescribedProgram llama =
      describe_program(std::make_shared<const Program>(program_of("llama_8da4w")),
                       std::make_shared<const EtRecord>(record_of_program("llama_8da4w")));
  const Footprint footprint = footprint_of(*llama.program);
  const std::vector plans = {memory_plan_of(*llama.program->find("forward"))};
  const std::vector<ModuleHeap> modules = heap_by_module(llama, footprint, plans, {.depth = 3, .fold = true});
  CHECK(sum_of(modules, &ModuleHeap::bytes) == footprint.heap_bytes());
  CHECK(static_cast<double>(sum_of(modules, &ModuleHeap::weight_bytes)) ==
        heap_of_kind(footprint, HeapKind::kDelegateWeights));
  CHECK(std::ranges::count(modules, "(no module)", &ModuleHeap::key) == 0);
  const auto attention = std::ranges::find(modules, "layers.*.attention", &ModuleHeap::key);
  REQUIRE(attention != modules.end());
  // Keys and values of two layers: 512 positions, 2 heads of 16 floats.
  CHECK(attention->state_bytes == 2 * 2 * 512 * 2 * 16 * 4);
}

TEST_CASE("a heap budget is decided only as far as the heap is known", "[program]") {
  const auto passes = [](const std::string& program, const std::string& rule, int status) {
    return report({"check", program, "--budget", scratch(R"({"rules": [{)" + rule + "}]}")},
                  status)["rows"][0]["pass"];
  };
  CHECK(passes(measured_file("conv_int8"), R"("memory": "planned", "max": "2MB")", 0) == true);
  CHECK(passes(measured_file("conv_int8"), R"("memory": "heap", "max": "2MB")", 1) == false);
  CHECK(passes(measured_file("conv_int8"), R"("memory": "heap", "max": "7MB")", 0) == true);
  const std::string vulkan = data("vendors/vulkan_cnn/model.pte");
  CHECK(passes(vulkan, R"("memory": "heap", "max": "1kB")", 1) == false);
  CHECK(passes(vulkan, R"("memory": "heap", "max": "1GB")", 3).is_null());
  CHECK(passes(program_file("external"), R"("size": "file", "max": "4kB")", 0) == true);
  CHECK(passes(program_file("external"), R"("size": "total", "max": "4kB")", 1) == false);
}

}  // namespace etinspect::testing
