// Dumps that no runtime at hand can write, made from what each backend's source logs. Those that one did
// write are in vendors_test.cpp.
#include "backends/backend.h"
#include "load/container/encodings.h"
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

}  // namespace

TEST_CASE("a Vulkan id that is no JSON still gives its shader and its sizes", "[backends]") {
  const Json rows = backend_rows(
      "VulkanBackend",
      {delegate_event(
           R"({"operator": {"name": "aten.clamp.default", "args": [{"type": "DOUBLE", "value": inf}, )"
           R"({"type": "TENSOR", "sizes": [1, 8]}]}, "kernel_name": "clamp", "dispatch_id": 0})",
           5, 6),
       delegate_event(R"({Blit_Float_to_Half, "dispatch_id": 1})", 6, 7)});
  CHECK(column(rows, "label") == Json{"clamp [1, 8]", "Blit_Float_to_Half"});
}

TEST_CASE("before release 1.1 only Vulkan's heavy shaders are linked, and never by its map", "[backends]") {
  const std::string work_groups = std::string("\x08\0\0\0", 4) + std::string(20, '\0');
  const std::string metadata = GENERATE_COPY(std::string(), work_groups);
  const Json rows = backend_rows(
      "VulkanBackend",
      {delegate_event("nchw_to_image_0", 5, 6, metadata), delegate_event("conv2d_pw_float_0", 6, 9, metadata),
       delegate_event("binary_add_1", 9, 12, metadata)},
      R"({"0": [2], "1": [1]})");
  CHECK(column(rows, "module") == Json{nullptr, "conv", nullptr});
  if (!metadata.empty()) CHECK(rows[1]["metadata"]["global_work_group"] == Json{8, 0, 0});
}

TEST_CASE("with the program, a shader of release 0.5 finds its operator by its number", "[backends]") {
  const Arguments dump =
      made({delegate_run({delegate_event("nchw_to_image_0", 5, 6), delegate_event("conv2d_pw_3", 6, 9),
                          delegate_event("binary_add_4", 9, 12)})});
  const Json rows = report(dump + Arguments{data("vendors/vulkan_cnn/model.pte"),
                                            data("vendors/vulkan_cnn/model.etrecord")})["rows"];
  CHECK(column(where(rows, {{"kind", "backend"}}), "module") ==
        Json{nullptr, "blocks.0.project", "blocks.0"});
}

TEST_CASE("QNN's nodes go by order if a pass numbered them afresh", "[backends]") {
  // The second partition of qnn_split holds convolutions 4 to 6.
  std::string dump = gunzip(content_of(data("vendors/qnn_split/run.etdp.gz")));
  for (const auto& [from, to] : {std::pair{"_4", "_0"}, {"_5", "_4"}, {"_6", "_5"}}) {
    const std::string name = "aten_convolution_default";
    for (std::size_t at = 0; (at = dump.find(name + from + ":", at)) != std::string::npos; ++at)
      dump.replace(at + name.size(), 2, to);
  }
  const Json layers =
      report({scratch(dump), data("vendors/qnn_split/model.etrecord"), "--by", "work"})["own_clock"];
  CHECK(only(layers, {{"instruction", 2}, {"label", "aten_convolution_default_5"}})["module"] ==
        "blocks.1.project");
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

TEST_CASE("Ethos-U's counters of cycles are told from its counts", "[backends]") {
  CHECK(counter_unit("ethosu_pmu_cycle_cntr") == Unit::kCycles);
  CHECK(counter_unit("ETHOSU_PMU_CYCLE") == Unit::kCycles);
  CHECK(counter_unit("ETHOSU_PMU_AXI0_RD_DATA_BEAT_RECEIVED") == Unit::kCount);
}

TEST_CASE("VGF's events at load nest apart for each partition", "[backends]") {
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
  CHECK_THAT(inspect(made({delegate_run({delegate_event("RPC (execute) time (us)", 0, 9)})})).out,
             says("(opaque delegate)") && says("detailed profile level"));
}

}  // namespace etinspect::testing
