// No such device is at hand, so these dumps are made from what each backend's source logs.
#include <fmt/format.h>

#include "backends/backend.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

const std::vector<MadeNode> kTwoLayers = {{"aten.convolution.default", "conv"}, {"aten.add.Tensor", "sum"}};

/// The backend's rows in nanoseconds. Checks that it is recognised without a record, and that times add up.
Json backend_rows(const std::string& backend, const std::vector<Timed>& events, const std::string& map = "{}",
                  const Arguments& more = {}) {
  const std::vector<MadeRun> runs(2, delegate_run(events));
  CHECK(only(report(made(runs))["rows"], {{"kind", "delegate"}})["backend"] == backend);
  const Arguments profile = made(runs, make_delegated_record(kTwoLayers, backend, map)) + more;
  check_times_add_up(profile);
  return where(report(profile + Arguments{"--unit", "ns"})["rows"], {{"kind", "backend"}});
}

std::string shader_id(const std::string& kernel, const std::string& op, int number,
                      const std::string& more = "") {
  return fmt::format(
      R"({{"operator": {{"name": "{}", {}"args": [{{"type": "DOUBLE", "value": inf}}, {{"type": "TENSOR", "sizes": [1, 8]}}]}}, )"
      R"("kernel_name": "{}", "operator_id": {}, "dispatch_id": 0}})",
      op, more, kernel, number);
}

}  // namespace

TEST_CASE("QNN's figures keep their own units and stay out of the sums", "[backends]") {
  const Json rows = backend_rows(
      "QnnBackend",
      {delegate_event("RPC (execute) time (us)", 0, 9),
       delegate_event("Accelerator (execute) time (cycles)", 0, 70'000),
       delegate_event("n1:OpId_17 (cycles)", 0, 60'000), delegate_event("Input OpId_2:OpId_2 (cycles)", 0, 0),
       delegate_event("Number of HVX threads used (count)", 0, 4), delegate_event("VTCM (bytes)", 0, 512)},
      "{}", {"--frequency", "1GHz"});
  CHECK(column(rows, "unit") == Json{"ns", "cycles", "cycles", "cycles", "count", "bytes"});
  CHECK(column(rows, "avg") == Json{9000, 70'000, 60'000, 0, 4, 512});
  CHECK(where(rows, {{"self", nullptr}}).size() == 6);
  CHECK(rows[2]["parent"] == rows[1]["id"]);
  CHECK(column(rows, "module") == Json{nullptr, nullptr, "conv", nullptr, nullptr, nullptr});
}

TEST_CASE("Vulkan's phases nest, and its shaders are on the GPU's clock", "[backends]") {
  constexpr Ticks kGpu = 900'000'000'000;
  const Json rows = backend_rows(
      "VulkanBackend",
      {delegate_event("ETVK_COMPUTE_GRAPH_EXECUTE", 2000, 9000),
       delegate_event(shader_id("conv2d_float", "aten.convolution.default", 7), kGpu, kGpu + 500),
       delegate_event(shader_id("binary_add", "aten.add.Tensor", 8, R"("delegate_node_id": 3, )"), kGpu + 400,
                      kGpu + 600),
       delegate_event(shader_id("image_to_nchw", "aten.add.Tensor", 8), kGpu + 600, kGpu + 700),
       delegate_event(R"({Blit_Float_to_Half, "dispatch_id": 7})", kGpu + 700, kGpu + 710),
       delegate_event("ETVK_EXECUTE", 1500, 10'000)},
      R"({"3": [2], "8": [1]})", {"--tick-unit", "us"});
  CHECK(column(rows, "label") == Json{nullptr, nullptr, "conv2d_float [1, 8]", "binary_add [1, 8]",
                                      "image_to_nchw", "Blit_Float_to_Half"});
  CHECK(column(rows, "self") == Json{1'500'000, 7'000'000, nullptr, nullptr, nullptr, nullptr});
  CHECK(column(rows, "link") == Json{"none", "none", "inferred", "exact", "none", "none"});
  CHECK(rows[2]["avg"] == 500);
  CHECK(rows[3]["module"] == "sum");
}

TEST_CASE("a Vulkan shader's number is a map key only before release 0.6", "[backends]") {
  const auto add_shader = [](const std::string& metadata) {
    return backend_rows(
        "VulkanBackend",
        {delegate_event("nchw_to_image_0", 5, 6, metadata), delegate_event("binary_add_1", 6, 9, metadata)},
        R"({"1": [2]})")[1];
  };
  CHECK(add_shader("")["module"] == "sum");
  const Json numbered_by_dispatch = add_shader(std::string("\x08\0\0\0", 4) + std::string(20, '\0'));
  CHECK(numbered_by_dispatch["link"] == "none");
  CHECK(numbered_by_dispatch["metadata"]["global_work_group"] == Json{8, 0, 0});
}

TEST_CASE("Core ML's estimates are marked, put in order and linked exactly", "[backends]") {
  const std::string metadata = R"({"operatorName": "add", "preferredComputeUnit": "NE"})";
  const Json rows = backend_rows("CoreMLBackend",
                                 {delegate_event("my_var_1:add", 77'000'005'000, 77'000'006'000, metadata),
                                  delegate_event("var_1:add", 77'000'000'000, 77'000'005'000, metadata)},
                                 R"({"var_1:add": [2]})");
  CHECK(column(rows, "module") == Json{"sum", nullptr});
  CHECK(column(rows, "estimated") == Json{true, true});
  CHECK(rows[0]["metadata"]["preferredComputeUnit"] == "NE");
}

TEST_CASE("Ethos-U's named events nest", "[backends]") {
  const std::string copy = "+EthosUBackend::execute()handles.input.memcpy()";
  const Json rows = backend_rows("EthosUBackend",
                                 {{copy, 0, 1200, 1300},
                                  {copy, 0, 1300, 1500},
                                  {"+EthosUBackend::execute()NPU", 0, 2000, 9000},
                                  {"EthosUBackend::execute()", 0, 1100, 10'000}},
                                 "null");
  CHECK(column(rows, "self") == Json{1600, 300, 7000});
  CHECK(rows[1]["calls"] == 2);
}

TEST_CASE("Ethos-U's counters of cycles are told from its counts", "[backends]") {
  CHECK(counter_unit("ethosu_pmu_cycle_cntr") == Unit::kCycles);
  CHECK(counter_unit("ETHOSU_PMU_CYCLE") == Unit::kCycles);
  CHECK(counter_unit("ETHOSU_PMU_AXI0_RD_DATA_BEAT_RECEIVED") == Unit::kCount);
}

TEST_CASE("VGF's events nest, at load too", "[backends]") {
  const Json rows = backend_rows(
      "VgfBackend", {delegate_event("VGF_QUEUE_SUBMIT_AND_WAIT_FENCE", 3000, 8000),
                     delegate_event("VGF_DISPATCH_AND_WAIT", 2000, 9000),
                     delegate_event("VGF_NEURAL_STATISTICS", 9000, 9100, R"({"available": false})"),
                     delegate_event("VGF_EXECUTE", 1500, 10'000)});
  CHECK(column(rows, "self") == Json{1400, 2000, 5000, 100});
  MadeRun load{.name = "Default"};
  for (const Ticks start : {100, 1000}) {
    load.events.emplace_back(Timed{"VGF_INIT_ALLOCATE_REPR", kOutside, start + 10, start + 10 + start / 10,
                                   "", Naming::kDelegateText});
    load.events.emplace_back(
        Timed{"VGF_INIT_TOTAL", kOutside, start, start + 500, "", Naming::kDelegateText});
  }
  load.events.emplace_back(Timed{"Method::init", kOutside, 0, 2000});
  const Json steps = report(Arguments{"load"} + made({load}) + Arguments{"--unit", "ns"})["rows"];
  CHECK(column(steps, "depth") == Json{0, 1, 2, 1, 2});
  CHECK(column(steps, "self") == Json{1000, 490, 10, 400, 100});
  CHECK(steps[1]["backend"] == "VgfBackend");
}

TEST_CASE("NXP's last event is overhead, and its clock is unknown until it is named", "[backends]") {
  const std::vector<Timed> events = {{"0", 0, kCounterPeriod - 5, 20, "\x07", Naming::kDelegateNumber},
                                     {"1", 0, 20, 99'999, std::string(1, '\0'), Naming::kDelegateNumber}};
  const Json rows = backend_rows("NeutronBackend", events, R"({"0": [1], "1": []})");
  CHECK(column(rows, "label") == Json{"Neutron kernel 7", "Profiling dump"});
  CHECK(column(rows, "remark") == Json{nullptr, "profiling overhead"});
  CHECK(column(rows, "unit") == Json{"ticks", "ticks"});
  CHECK(rows[0]["module"] == "conv");
  CHECK(backend_rows("NeutronBackend", events, "{}", {"--backend-unit", "NeutronBackend=us"})[0]["avg"] ==
        25'000);
}

TEST_CASE("an unknown backend nests by time where it is on the runtime's clock", "[backends]") {
  const Arguments profile =
      made({delegate_run({delegate_event("inner", 3000, 4000, "\xff"), delegate_event("outer", 2000, 6000),
                          delegate_event("device", 0, 50'000)})});
  const Json rows = where(report(profile + Arguments{"--unit", "ns"})["rows"], {{"kind", "backend"}});
  CHECK(column(rows, "self") == Json{3000, 1000, nullptr});
  CHECK(column(rows, "unit") == Json{"ns", "ns", "ticks"});
  CHECK(rows[1]["metadata"] == Json{{"hex", "ff"}});
  check_times_add_up(profile);
}

TEST_CASE("events that add up to more than their call leave the sums", "[backends]") {
  const Arguments profile =
      made({delegate_run({delegate_event("a", 1000, 9000), delegate_event("b", 3000, 11'000)})});
  CHECK(warns(report(profile), "overlapping-events"));
  check_times_add_up(profile);
}

TEST_CASE("a delegate that logs nothing is called opaque", "[backends]") {
  CHECK_THAT(inspect(made({delegate_run({})}, make_delegated_record(kTwoLayers, "QnnBackend"))).out,
             says("QnnBackend is opaque") && says("profile level"));
}

}  // namespace etinspect::testing
