// Writes each fuzz target's first inputs: fuzz_seeds TESTDATA FOLDER
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/json.h"
#include "load/container/encodings.h"
#include "load/container/zip_archive.h"
#include "testing/builders.h"

namespace etinspect::testing {
namespace {

class SeedWriter {
 public:
  SeedWriter(std::filesystem::path testdata, std::filesystem::path folder)
      : testdata_(std::move(testdata)), folder_(std::move(folder)) {}

  void write_all() {
    for (const char* name : {"nan/debug.etdp", "types/debug.etdp", "npu/run.etdp", "branch/run.etdp",
                             "mlp/allocations.etdp", "cnn_xnnpack/debug.etdp"})
      add("dump", file(name).view());
    add_backend_dumps();
    for (const char* name :
         {"branch_state/model.pte", "external/model.pte", "cnn_int8/model.pte", "dropout_relu/model.pte",
          "../vendors/vulkan_cnn/model.pte", "../vendors/arm_script/model.pte", "cnn_portable/model.bpte"})
      add("program", file(std::string("programs/") + name).view());
    add("weights", file("external_weights/model.ptd").view());
    std::string array_source = "/* {} */ alignas(16) char net[3520] = { // data\n";
    const Bytes program = file("programs/external/model.pte");
    for (const char byte : program.view())
      array_source += fmt::format("0x{:02x},", static_cast<unsigned char>(byte));
    add("c_array", array_source + "};\n");
    add("c_array", "char net[] = {8, 0, 0, 0, 69, 84, 49, 50, (char)-1, 017u};");
    add("console",
        "I method_allocator_used: 60 / 65536\nI method_allocator_planned:  2048 bytes\nI temp_allocator: "
        "4096\n");
    const std::string dump = make_dump({kernel_run({{"mm", 5}})});
    add("console", console_log(dump,
                               "[0.1] ethosu_pmu_cntr0 : 8 (4.0 per inference)\nEthos-U PMU Events:[A, "
                               "B]\necho \"AQID\" | base64 -d >debug_buffer.bin\n"));
    add("console",
        "#---\r\n\x1b[0mbase64 -i -d <<<\"\\\r\n" + encode_base64(dump) + "\\\r\n\" >etdump.bin\r\n");
    add("console", encode_base64(dump));
    add("console", Json{{"id", "5f0c"}, {"text", console_log(dump)}}.dump());
    add("console", "I Starting running 2 inferences\nI ethosu_pmu_cycle_cntr : 8 (4.0 per inference)\n");
    for (const char* name : {"failed/kernel/console.log", "failed/delegate/console.log"})
      add("console", file(name).view());
    for (const char* name : {"npu", "branch", "loop", "nan", "saved_late", "cnn_xnnpack", "v0_4_cnn_xnnpack",
                             "cond_xnnpack_branches"})
      add_graph(name);
    add("graph", "npu\n" + make_graph({{"aten.relu.default", "a"}, {"aten.sigmoid.default", "b"}}) +
                     "\n{\"forward\":{\"0\":[1],\"1\":2,\"2\":[]}}\n" + entry("npu", "delegate_map"));
    add("pickle", entry("v0_4_cnn_xnnpack", "reference_outputs"));
    add("pickle", entry("types", "reference_outputs"));
    const std::string array(ZipArchive(file("cnn/eager.npz")).read("aten_mean_dim.npy").view());
    add("npz", array);
    add("npz", make_zip({{"a.npy", array}}, {.deflated = true, .zip64 = true}));
    add("compile", file("compile/chromium_events.json").view().substr(0, 3000));
    const std::string log = gunzip(file("compile/torch_trace.log.gz").view());
    add("compile", log.substr(log.find("] {\"chromium_event"), 3000));
    add("budget",
        R"(/* a */ {"schema": 1, "rules": [{"latency": "p90", "max": "12 ms"}, {"module": "second.1", "max": "40%"}, // b
{"op": "aten.relu.default", "max": "1e3us", "method": "forward"}, {"backend": "DemoNpuBackend", "min": "9%"}, {"load": "max", "max": "1s"},]})");
  }

 private:
  [[nodiscard]] Bytes file(const std::string& name) const { return Bytes::of_file(testdata_ / name); }
  [[nodiscard]] std::string entry(const std::string& name, const std::string& key) const {
    return std::string(ZipArchive(file(name + "/model.etrecord")).read(key).view());
  }

  void add(const char* target, std::string_view content) {
    std::filesystem::create_directories(folder_ / target);
    std::ofstream(folder_ / target / fmt::format("seed_{}", count_++), std::ios::binary) << content;
  }

  void add_graph(const std::string& name) {
    const std::string graph = entry(name, name.starts_with("v0") ? "edge_dialect_exported_program"
                                                                 : "edge_dialect_exported_program/forward");
    add("graph", fmt::format("{}\n{}\n{}\n{}", name, graph, entry(name, "debug_handle_map"),
                             entry(name, "delegate_map")));
  }

  void add_backend_dumps() {
    const std::vector<std::vector<Timed>> backends = {
        {delegate_event("Accelerator (execute) time (cycles)", 0, 70),
         delegate_event("n1:OpId_17 (cycles)", 0, 60), delegate_event("RPC (us)", 0, 9)},
        {delegate_event(
             R"({"operator": {"name": "aten.add.Tensor", "sizes": [1]}, "kernel_name": "k", "operator_id": 1, "dispatch_id": 0})",
             70, 90),
         delegate_event("ETVK_EXECUTE", 1500, 9000)},
        {delegate_event("VGF_COPY_INPUTS", 2000, 3000), delegate_event("VGF_EXECUTE", 1500, 9000)},
        {delegate_event("v:add", 5, 9, R"({"operatorName": "add"})")},
        {{"+EthosUBackend::execute()NPU", 0, 2000, 9000}, {"EthosUBackend::execute()", 0, 1100, 9900}},
        {{"0", 0, 5, 20, "\x07", Naming::kDelegateNumber},
         {"1", 0, 20, 99, std::string(1, '\0'), Naming::kDelegateNumber}}};
    for (const std::vector<Timed>& events : backends)
      add("dump", make_dump({delegate_run(events), delegate_run(events)}));
  }

  std::filesystem::path testdata_;
  std::filesystem::path folder_;
  int count_ = 0;
};

}  // namespace
}  // namespace etinspect::testing

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  etinspect::testing::SeedWriter(argv[1], argv[2]).write_all();
  return 0;
}
