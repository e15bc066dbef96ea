#include <algorithm>
#include <set>

#include "link/fit/record_fit.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

Arguments dump_of(const std::string& name) {
  return {program_file(name, name == "whisper" || name == "llama_8da4w" ? "run.etdp.gz" : "run.etdp")};
}
Arguments record_of(const std::string& name) { return {"--etrecord", program_file(name, "model.etrecord")}; }
Arguments pte_of(const std::string& name) { return {"--pte", program_file(name)}; }

Arguments labels_of(const std::string& name) {
  return name == "two_methods" ? Arguments{"--method", "prefill=0::2", "--method", "decode=1::2"}
                               : Arguments();
}

/// Checks each kernel's link against the node that the live runtime was seen to run. Returns how many are
/// open.
std::size_t check_links(const std::string& name, const Arguments& files) {
  const Json document = report(files + labels_of(name));
  CHECK(document["warnings"].empty());
  std::size_t open = 0;
  const Json truth = truth_of(name);
  for (const Json& method : truth["methods"]) {
    for (const Json& kernel : method["kernels"]) {
      if (kernel["xnode_type"] == "Convert" || kernel["nodes"].empty()) continue;
      const Json row = only(
          document["rows"],
          {{"method", method["name"]}, {"instruction", kernel["instruction"]}, {"name", kernel["name"]}});
      INFO(name << " " << kernel["name"]);
      CHECK(row["remark"].is_null());
      open += row["nodes"].empty() ? 1 : 0;
      if (!row["nodes"].empty()) CHECK(std::ranges::count(kernel["nodes"], row["nodes"][0]["name"]) == 1);
    }
  }
  return open;
}

}  // namespace

TEST_CASE("with all three files every XNNPACK kernel gets its true node", "[link]") {
  for (const std::string& name : kProgramCases)
    CHECK(check_links(name, dump_of(name) + record_of(name) + pte_of(name)) == 0);
}

TEST_CASE("without a program no kernel gets a wrong node, or is wrongly called inserted", "[link]") {
  for (const std::string& name : kProgramCases) check_links(name, dump_of(name) + record_of(name));
}

TEST_CASE("a dump and a program give methods, operators and shapes", "[link]") {
  const Json whisper = report(dump_of("whisper") + pte_of("whisper"));
  CHECK(column(whisper["summary"], "method") == Json{"encoder", "text_decoder"});
  CHECK(has_none(whisper["rows"], {{"kind", "kernel"}, {"op", nullptr}}));
  CHECK_THAT(refusal(dump_of("whisper") + pte_of("whisper") + Arguments{"--method", "encoder"}),
             says("ran 'text_decoder'"));
  CHECK_THAT(refusal(dump_of("whisper") + pte_of("whisper") + Arguments{"--method", "other"}),
             says("has no method 'other'"));
  CHECK(warns(report(dump_of("two_methods") + pte_of("two_methods")), "ambiguous-method"));

  const Json cnn = report(dump_of("cnn_portable") + pte_of("cnn_portable"))["rows"];
  CHECK(only(cnn, {{"name", "native_call_addmm.out"}})["op"] == "aten.addmm.out");
  const Json blob = report(dump_of("cnn_xnnpack") + pte_of("cnn_xnnpack"))["rows"];
  CHECK(only(blob, {{"name", "Convolution (NHWC, F32) DWConv #1"}})["op"] == "xnnpack.DepthwiseConv2d");
  CHECK(only(blob, {{"name", "Transpose (ND, X32) #1"}})["remark"] == "inserted transpose");
}

TEST_CASE("a dynamic size is shown as its bound", "[link]") {
  CHECK_THAT(inspect(dump_of("dynamic") + record_of("dynamic")).out, says("[≤1024,"));
  CHECK_THAT(inspect(dump_of("dynamic") + pte_of("dynamic")).out, says("[≤1024,"));
  CHECK_THAT(inspect(dump_of("dynamic") + record_of("dynamic") + Arguments{"--by", "shape"}).out,
             says("[≤1024,"));
}

TEST_CASE("each program is told from every other", "[link]") {
  for (const std::string& ran : kProgramCases) {
    for (const std::string& other : kProgramCases) {
      INFO(ran << " with " << other);
      // A dump holds no shapes, so two sizes of one model are alike to it.
      const std::set pair = {ran, other};
      const bool is_alike = pair == std::set<std::string>{"cnn_wide", "cnn_xnnpack"} ||
                            pair == std::set<std::string>{"dynamic", "external"};
      if (ran != other && !is_alike) CHECK(warns(report(dump_of(ran) + pte_of(other)), "program-mismatch"));
      CHECK(misfit_between(record_of_program(ran), program_of(other)).empty() == (ran == other));
    }
  }
}

TEST_CASE("a file that does not belong is dropped, and the other is kept", "[link]") {
  const Arguments dump = dump_of("cnn_xnnpack");
  const auto first_convolution = [](const Json& document) {
    return only(document["rows"], {{"name", "Convolution (NHWC, F32) IGEMM #1"}})["op"];
  };
  const Json wider = report(dump + pte_of("cnn_xnnpack") + record_of("cnn_wide"));
  CHECK(column(wider["warnings"], "code") == Json{"record-mismatch"});
  CHECK(first_convolution(wider) == "xnnpack.Conv2d");
  const Json quantized = report(dump + pte_of("cnn_int8") + record_of("cnn_xnnpack"));
  CHECK(column(quantized["warnings"], "code") == Json{"program-mismatch"});
  CHECK(first_convolution(quantized) == "aten.convolution.default");
  CHECK(warns(report(dump + record_of("cnn_fp16")), "record-mismatch"));
  CHECK(warns(report(dump_of("cnn_fp16") + record_of("cnn_xnnpack")), "record-mismatch"));
}

TEST_CASE("kernels that a blob cannot explain leave only its matrix kernels linked", "[link]") {
  const std::string dump =
      scratch(replaced(content_of(dump_of("cnn_xnnpack")[0]), "Sigmoid (NC)", "Softmax (NC)"));
  const Json document = report(Arguments{dump} + pte_of("cnn_xnnpack"));
  CHECK(column(document["warnings"], "code") == Json{"kernel-mismatch"});
  CHECK(only(document["rows"], {{"name", "Add (ND) #1"}})["op"].is_null());
  CHECK(only(document["rows"], {{"name", "Convolution (NHWC, F32) IGEMM #1"}})["op"] == "xnnpack.Conv2d");
}

TEST_CASE("a Llama's cache writes get their module and line", "[link]") {
  const auto lines_of_writes = [](const Arguments& more) {
    const Json writes = where(report(dump_of("llama_8da4w") + record_of("llama_8da4w") + more)["rows"],
                              {{"name", "llama::update_cache.out"}});
    CHECK(column(writes, "module") ==
          Json{"layers.0.attention", "layers.0.attention", "layers.1.attention", "layers.1.attention"});
    CHECK(writes[0]["op"] == "llama.update_cache.default");
    return column(column(writes, "source"), "line");
  };
  // Only the program tells the keys' write from the values'. Without it, the line is their caller's.
  CHECK(lines_of_writes({}) == Json{663, 663, 663, 663});
  CHECK(lines_of_writes(pte_of("llama_8da4w")) == Json{670, 671, 670, 671});
}

TEST_CASE("the loads of constant methods are no loads", "[link]") {
  const auto load = [](Ticks ticks) {
    return MadeRun{{Timed{"Program::load_method", kOutside, 0, ticks}}, "Default"};
  };
  const MadeRun getter{{Timed{"Method::execute", kOutside, 1, 2}}};
  const MadeRun encode = kernel_run({{"mm", 8}});
  const MadeRun decode = kernel_run({{"add", 8}});
  const auto loads = [](const std::vector<MadeRun>& runs) {
    return column(report(Arguments{"load", "--unit", "ns"} + made(runs))["rows"], "self");
  };
  CHECK(loads({load(5), getter, load(6), getter, load(900), encode}) == Json{900});
  CHECK(loads({load(900), load(5), load(6), getter, getter, encode}) == Json{900});
  // A getter that is called again needs no load.
  CHECK(loads({load(5), getter, load(900), getter, encode}) == Json{900});
  CHECK(loads({load(5), getter, load(900), encode, load(70), getter, decode}) == Json{900, 70});
  CHECK(where(report(Arguments{"load"} + dump_of("llama_8da4w"))["rows"], {{"depth", 0}}).size() == 1);
}

TEST_CASE("a dump or a program settles what is delegated", "[link]") {
  const Arguments graph = {"graph", program_file("whisper", "model.etrecord")};
  CHECK(sum(report(graph)["methods"], "undecided") > 0);
  const Json methods = report(graph + pte_of("whisper"))["methods"];
  CHECK(column(methods, "undecided") == Json{0, 0});
  CHECK(only(only(methods, {{"method", "encoder"}})["not_delegated"], {{"op", "aten.where.self"}})["nodes"] >
        0);
  CHECK(report(graph + dump_of("whisper"))["methods"] == methods);

  const Json foreign = report(graph + pte_of("cnn_int8"));
  CHECK(warns(foreign, "record-mismatch"));
  CHECK(foreign["methods"] == report(graph)["methods"]);
}

TEST_CASE("the reshapes around a 1-D convolution are inserted work", "[link]") {
  // Whisper's encoder has two, and each gets one before it and one after.
  CHECK(where(report({data("programs/whisper"), "--by", "work"})["rows"], {{"key", "(inserted reshape)"}})
            .size() == 4);
}

}  // namespace etinspect::testing
