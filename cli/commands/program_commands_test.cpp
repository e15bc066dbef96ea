#include "testing/made_program.h"
#include "testing/programs.h"

namespace etinspect::testing {

TEST_CASE("a program alone is listed, with what its constant methods return", "[cli]") {
  const Json document = report({program_file("two_methods")});
  CHECK(document["report"] == "program");
  CHECK(column(document["rows"], "method") == Json{"decode", "prefill"});
  CHECK(document["rows"][1]["inputs"] ==
        Json::parse(R"([{"dtype": "int64", "shape": [1, 32], "dynamic": false, "dim_order": [0, 1]}])"));
  CHECK(document["rows"][1]["macs"] ==
        only(truth_of("two_methods")["methods"], {{"name", "prefill"}})["eager_macs"]);
  CHECK(document["metadata"] ==
        Json::parse(R"({"get_max_seq_len": 128, "get_eos_ids": [2, 7], "use_kv_cache": false,
      "get_rope_base": 10000.0, "get_name": "tiny", "get_table": {"dtype": "float32", "shape": [4], "values": [0, 1, 2, 3]}})"));
  CHECK(parse_json(
            inspect({"-", "--by", "op", "--json"}, content_of(program_file("two_methods"))).out)["rows"] ==
        report({"program", data("programs/two_methods"), "--by", "op"})["rows"]);
}

TEST_CASE("the operators are those that ExecuTorch's selective build finds", "[cli]") {
  // From executorch.codegen.tools.gen_oplist.
  CHECK(
      report({"program", program_file("branch_state")})["operators"] ==
      Json::parse(
          R"(["aten::add.out", "aten::addmm.out", "aten::copy_", "aten::cos.out", "aten::gt.Scalar_out", "aten::mul.out", "aten::permute_copy.out", "aten::sin.out", "aten::sum.IntList_out"])"));
}

TEST_CASE("MACs that are bounds or unknown are marked", "[cli]") {
  CHECK_THAT(inspect({program_file("dynamic")}).out,
             says("float32≤[1024,") && says("≤ at the largest shapes"));
  const std::string custom = scratch(make_program({.kernel = "mine::mystery"}).bytes());
  CHECK(report({custom})["rows"][0]["macs"].is_null());
  CHECK_THAT(inspect({custom}).out, says("unknown"));
}

TEST_CASE("the commands on a program say what else they were given", "[cli]") {
  CHECK_THAT(refusal({"program", program_file("dynamic", "run.etdp")}),
             says("is an ETDump, not an ExecuTorch program"));
  CHECK_THAT(refusal({"size", program_file("dynamic", "model.etrecord")}), says("is an ETRecord, not"));
  CHECK_THAT(refusal({"size", program_file("dynamic"), scratch("notes")}),
             says("is not an ExecuTorch program"));
  CHECK_THAT(refusal({"size"}), says("takes one program"));
  CHECK_THAT(refusal({"size", program_file("dynamic"), "--by", "module"}), says("needs --etrecord"));
  CHECK_THAT(refusal({"memory", program_file("dynamic", "run.etdp"), "--by", "tensor"}), says("needs --pte"));
  CHECK_THAT(refusal({"memory", program_file("dynamic"), "--method", "decode"}),
             says("has no method 'decode'"));
}

TEST_CASE("every view of a size adds up to the file", "[cli]") {
  for (const char* name : {"llama_8da4w", "branch_state", "external", "gated_two_step"}) {
    const auto bytes = static_cast<double>(content_of(program_file(name)).size());
    for (const char* key : {"kind", "module", "dtype", "weight"}) {
      const Arguments size = {"size", data("programs/") + name, "--by", key};
      CHECK(sum(report(size)["rows"], "bytes") == bytes);
      const std::string folded = inspect(size + Arguments{"--format", "folded"}).out;
      double stacked = 0;
      for (const std::string_view line : split_lines(folded))
        stacked += parse_number<double>(after_last(line, " ")).value_or(0);
      CHECK(stacked == bytes);
    }
  }
}

TEST_CASE("sizes name a tied embedding, and each layer's weights", "[cli]") {
  const Json whisper = report({"size", data("programs/whisper")});
  CHECK(whisper["duplicates"][0]["bytes"] == 128 * 32 * 4);
  CHECK(whisper["duplicates"][0]["copies"] ==
        Json{"decoder.embed_tokens float32[128,32]", "proj_out float32[128,32]"});
  const Json llama = report({"size", data("programs/llama_8da4w"), "--fold"})["rows"];
  // Two layers of four-bit weights, with a two-byte scale for each 32.
  CHECK(only(llama, {{"key", "layers.*.feed_forward.w1"}})["bytes"] ==
        2 * (192 * 64 / 2 + 192 * 64 / 32 * 2));
  CHECK(report({"size", program_file("external")})["external_bytes"] == 1024 + 25152);
}

TEST_CASE("the record of another export names no module", "[cli]") {
  const Json document = report(
      {"size", program_file("cnn_xnnpack"), program_file("cnn_wide", "model.etrecord"), "--by", "weight"});
  CHECK(warns(document, "record-mismatch"));
  CHECK(where(document["rows"], {{"module", nullptr}}).size() == document["rows"].size());
}

TEST_CASE("a plan shows its cache, its bound and the modules at its peak", "[cli]") {
  const Json document =
      report({"memory", program_file("llama_8da4w"), program_file("llama_8da4w", "model.etrecord")});
  const Json plan = only(document["plans"], {{"method", "forward"}});
  // Two layers' keys and values: 512 positions of two heads of 16 floats.
  CHECK(plan["kv_cache_bytes"] == 2 * 2 * 512 * 2 * 16 * 4);
  CHECK(sum(where(document["rows"], {{"at_peak", true}}), "bytes") == plan["peak_live_bytes"]);
  CHECK(sum(where(document["rows"], {{"at_peak", true}, {"dynamic", true}}), "bytes") ==
        plan["dynamic_bytes"]);
  CHECK(plan["peak_module"] == "layers.0.feed_forward");
  CHECK(only(document["rows"], {{"module", "layers.0.feed_forward.w1"}})["shape"] == Json{1, 127, 192});
  CHECK_THAT(text_in(where(document["rows"], {{"role", "KV cache"}})[0]["module"]),
             says("layers.0.attention"));
  CHECK_THAT(inspect({"memory", program_file("llama_8da4w")}).out, says("no weight cache"));
  CHECK_THAT(inspect({"memory", program_file("cnn_portable")}).out, !says("Not counted"));
}

TEST_CASE("a diff of programs says that it does not count a loop's iterations", "[cli]") {
  const std::string scan = program_file("small", "scan.pte");
  CHECK_THAT(inspect({"diff", scan, scan}).out, says("one iteration") && !says("equally often"));
}

TEST_CASE("a diff of programs refuses options that it cannot honour", "[cli]") {
  const Arguments diff = {"diff", program_file("cnn_portable"), program_file("cnn_wide")};
  CHECK_THAT(refusal(diff + Arguments{"--only", "decode"}), says("--only cannot be used"));
  CHECK_THAT(refusal(diff + Arguments{"--format", "html"}), says("two programs"));
}

TEST_CASE("with a dump, the rows of memory stay its allocators", "[cli]") {
  const Json both = report({"memory", data("mlp/allocations.etdp"), data("mlp/model.pte")});
  CHECK(both["rows"] == report({"memory", data("mlp/allocations.etdp")})["rows"]);
  CHECK(both["plans"].size() == 1);
}

TEST_CASE("a log's byte counts are read, with a dump or without, but not from a broken line", "[cli]") {
  const std::string lines =
      "I [executorch:arm_executor_runner.cpp:484] method_allocator_used:     1355722 / 62914560  free: "
      "61558838\r\n"
      "\x1b[0mI method_allocator_planned:  752640 bytes\nI method_allocator_planned:  64 bytes\nI "
      "temp_allocator:   4096\n";
  const auto counters = [](const std::string& log) {
    return report({"memory", scratch(log)}, 0, Expect::kNoRows)["counters"];
  };
  const Json expected = {
      {"method_allocator_used", 1355722}, {"method_allocator_planned", 752640}, {"temp_allocator", 4096}};
  CHECK(counters(lines) == expected);
  CHECK(counters(console_log(content_of(data("mlp/run.etdp")), lines)) == expected);
  CHECK(counters("model_pte_loaded_size: 9 bytes.\nmethod_allocator_planned:  7526\n40 "
                 "bytes\ntemp_allocator: 40\n96\n") == Json{{"model_pte_loaded_size", 9}});
}

}  // namespace etinspect::testing
