#include <fmt/format.h>
#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::string floats(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

Logged pair_at(InstructionId instruction, std::int64_t offset) {
  return {instruction, {{{DType::kFloat32, {2}, {1}}, offset}}};
}

Arguments against(const std::string& name) {
  return {"--against",
          data(name + "/debug.etdp"),
          "--against-etrecord",
          data(name + "/model.etrecord"),
          "--against-debug-buffer",
          data(name + "/debug.bin")};
}

}  // namespace

TEST_CASE("a delegate's inputs are told from its outputs", "[cli]") {
  const Json rows = report(Arguments{"tensors"} + with_values("cnn_xnnpack"))["rows"];
  CHECK(column(rows, "role") == Json{"input", "output", "output", "input", "output", "result"});
  CHECK(column(rows, "name") == Json{"x", "aten_relu_default_3", "aten_mean_dim", "aten_mean_dim",
                                     "aten_linear_default", "output_0"});
  const Json bare = report({"tensors", data("cnn_xnnpack/debug.etdp")})["rows"];
  CHECK(column(bare, "shape") == column(rows, "shape"));
  CHECK(bare[0]["nan_count"].is_null());
}

TEST_CASE("lists, scalars, empty tensors and a backend's own values are listed", "[cli]") {
  MadeRun run = delegate_run({});
  Logged inner = pair_at(0, 0);
  inner.delegate_id = "first";
  run.events.insert(run.events.begin(), inner);
  run.events.emplace_back(
      Logged{kOutside, {{{DType::kFloat32, {0, 3}, {3, 1}}, -1}, {{DType::kFloat16, {}, {}}, 2}}});
  run.events.emplace_back(Logged{.scalar = 7});
  const std::string record =
      make_delegated_record({{"aten.mm.default", "a"}, {"aten.relu.default", "b"}}, "B", R"({"first": [1]})");
  // The buffer comes in the same log as the dump.
  const std::string log = console_log(
      make_dump({run}), "echo \"" + encode_base64(floats({1, 3})) + "\" | base64 -d >debug_buffer.bin\n");
  const Json rows = report({"tensors", scratch(log), "--etrecord", scratch(record)})["rows"];
  CHECK(column(rows, "name") == Json{"n1", "output_0", "output_1", "output_2"});
  CHECK(column(rows, "mean") == Json{2, nullptr, 1.875, 7});
  CHECK(report({"tensors", scratch(log), "--etrecord", scratch(record), "--debug-buffer",
                scratch(log)})["rows"] == rows);
}

TEST_CASE("the first NaN is traced to its line, or to a delegate's nodes", "[cli]") {
  CHECK(report(Arguments{"tensors"} + with_values("nan") + Arguments{"--fail-on-nan"},
               1)["first_nan"]["source"]["line"] == 113);
  CHECK(report(Arguments{"tensors"} + with_values("transformer_xnnpack") +
               Arguments{"--fail-on-nan"})["first_nan"]
            .is_null());
  MadeRun run = delegate_run({});
  run.events.insert(run.events.begin(), {pair_at(0, 0), pair_at(0, 8)});
  const Arguments profile =
      made({run}, make_delegated_record({{"aten.log.default", "a"}, {"aten.relu.default", "b"}}, "B"));
  CHECK_THAT(
      inspect(Arguments{"tensors"} + profile + Arguments{"--debug-buffer", scratch(floats({-1, 1, NAN, 0}))})
          .out,
      says("somewhere in these 2 nodes"));
}

TEST_CASE("values that are missing are an error, never a pass", "[cli]") {
  CHECK_THAT(refusal({"tensors", data("cnn/debug.etdp"), "--debug-buffer", data("nan/debug.bin")}),
             says("past the end of") && says("nan/debug.bin"));
  CHECK_THAT(refusal({"tensors", data("nan/debug.etdp"), "--fail-on-nan"}), says("--debug-buffer"));
  CHECK_THAT(refusal({"tensors", data("mlp/run.etdp")}), says("no values were logged"));
  CHECK_THAT(refusal(Arguments{"compare"} + with_values("cnn_xnnpack_int8")), says("no reference outputs"));
  CHECK_THAT(refusal({"compare", data("nan/debug.etdp"), "--debug-buffer", data("nan/debug.bin"), "--against",
                      data("cnn/eager.npz")}),
             says("no value matches"));
}

TEST_CASE("results equal the reference outputs of every era", "[cli]") {
  for (const std::string name : {"mlp", "types", "channels_last", "v0_4_cnn_xnnpack", "v1_0_cnn_xnnpack"}) {
    CHECK(report(Arguments{"compare"} + with_values(name) + Arguments{"--atol", "1e-4"})["pass"] == true);
  }
}

TEST_CASE("the reference outputs are those of the run's test case", "[cli]") {
  Entries entries = entries_of_zip(Bytes(make_record({{"aten.relu.default", "a"}}, R"({"0":1})")));
  entries.emplace_back("reference_outputs",
                       "\x80\x02}\x8c\x07"
                       "forward](K\x05\x85K\x09\x85"
                       "es.");
  std::vector<MadeRun> runs(3, kernel_run({{"relu", 5}}));
  for (int i = 0; i < 3; ++i) {
    runs[i].bundled_input = i;
    runs[i].events.emplace_back(Logged{.scalar = 9});
  }
  const Json document = report(Arguments{"compare"} + made(runs, make_zip(entries)));
  CHECK(column(document["rows"], "max_abs") == Json{4, 0});
  CHECK_THAT(text_in(document["unmatched"][0]["reason"]), says("test case 2"));
  const Arguments gate = Arguments{"compare", "--atol", "5"} + made(runs, make_zip(entries));
  CHECK(report(gate, 3)["pass"].is_null());
  CHECK(report(gate + Arguments{"--runs", ":2"})["pass"] == true);
}

TEST_CASE("every layer matches eager PyTorch", "[cli]") {
  const Json document =
      report(Arguments{"compare"} + with_values("transformer_xnnpack") +
             Arguments{"--against", data("transformer_xnnpack/eager.npz"), "--atol", "1e-4"});
  CHECK(document["rows"].size() > 50);
  CHECK(document["first_divergence"].is_null());
}

TEST_CASE("two builds are matched by origin, and a delegate's error is not pinned on one line", "[cli]") {
  CHECK(report(Arguments{"compare"} + with_values("cnn_xnnpack") + against("cnn") +
               Arguments{"--atol", "1e-5"})["rows"]
            .size() == 4);
  const Arguments quantized = Arguments{"compare"} + with_values("cnn_xnnpack_int8") + against("cnn");
  const Json first = report(quantized)["first_divergence"];
  CHECK(first["module"] == "blocks.2.act");
  CHECK(first["pass"].is_null());
  CHECK_THAT(inspect(quantized).out,
             says("somewhere in these " + std::to_string(first["covers"].size()) + " nodes"));
  CHECK(inspect(quantized + Arguments{"--min-snr", "30"}).status == 0);
  CHECK(inspect(quantized + Arguments{"--min-snr", "50dB"}).status == 1);
}

TEST_CASE("two recordings of one graph match piece by piece", "[cli]") {
  const Json document = report(Arguments{"compare"} + with_values("mlp") + against("mlp"));
  CHECK(document["unmatched"].empty());
  CHECK(only(document["rows"], {{"name", "aten_permute_copy_default"}})["max_abs"] == 0);
  const Arguments quantized = Arguments{"compare"} + with_values("int8_portable") + against("int8_portable");
  CHECK(sum(report(quantized)["rows"], "max_abs") == 0);
  CHECK_THAT(refusal(quantized + Arguments{"--atol", "0"}), says("the same recording"));
}

TEST_CASE("different inputs draw a warning", "[cli]") {
  std::string buffer = content_of(data("cnn_xnnpack/debug.bin"));
  buffer[200] ^= 1;
  Arguments other = against("cnn_xnnpack");
  CHECK(!warns(report(Arguments{"compare"} + with_values("cnn_xnnpack") + other), "different-inputs"));
  other.back() = scratch(buffer);
  CHECK(warns(report(Arguments{"compare"} + with_values("cnn_xnnpack") + other), "different-inputs"));
}

TEST_CASE("a wrong debug buffer never passes", "[cli]") {
  const std::string buffer = content_of(data("nan/debug.bin"));
  const auto gate = [](const std::string& content, const std::string& name = "nan") {
    return Arguments{"tensors", data(name + "/debug.etdp"), "--fail-on-nan", "--debug-buffer",
                     scratch(content)};
  };
  const Json zeros = report(gate(std::string(buffer.size(), '\0')), 3);
  CHECK(warns(zeros, "doubtful-buffer"));
  CHECK_THAT(text_in(zeros["undecided"]), says("all zeros"));
  CHECK_THAT(refusal(gate(content_of(data("cnn/eager.npz")))), says("is a NumPy archive"));
  CHECK_THAT(refusal(gate(std::string(900, '.'))), says("is text"));
  for (const char* other : {"cnn", "mlp", "types", "transformer_xnnpack"})
    CHECK_THAT(refusal(gate(content_of(data(other + std::string("/debug.bin"))))),
               says("is not the debug buffer of"));
  // Here the two copies of the result are equal by chance.
  CHECK(inspect(gate(content_of(data("int8_portable/debug.bin")))).status == 3);
  CHECK(inspect({"tensors", data("late_nan/good.etdp"), "--fail-on-nan", "--debug-buffer",
                 data("transformer_xnnpack/debug.bin")})
            .status == 3);
  CHECK(inspect(gate(buffer.substr(0, 64) + std::string(buffer.size() - 64, '\0'))).status == 3);
  // Only its results were logged, so no value is there twice.
  CHECK(inspect(gate(content_of(data("cnn/debug.bin")), "v0_4_cnn_xnnpack")).status == 3);
  CHECK_THAT(refusal(gate(replaced(content_of(data("mlp/debug.bin")), "\n", "\r\n"), "mlp")),
             says("text mode"));

  const Json rows = report(gate(buffer), 1)["rows"];
  const std::string log =
      console_log(content_of(data("nan/debug.etdp")),
                  "boot in 12 µs\necho \"" + encode_base64(buffer) + "\" | base64 -d >debug_buffer.bin\n");
  for (const std::string& form : {encode_base64(buffer) + "\r\n", log, std::string("\0\xff\0", 3) + log,
                                  buffer + std::string(4096, '\xcd')})
    CHECK(report(gate(form), 1)["rows"] == rows);
}

TEST_CASE("a NaN fails the gate though another dump's buffer is doubtful", "[cli]") {
  const auto session = [](const std::string& buffer) {
    return scratch(console_log(content_of(data("nan/debug.etdp")),
                               "echo \"" + encode_base64(buffer) + "\" | base64 -d >debug_buffer.bin\n"));
  };
  const std::string buffer = content_of(data("nan/debug.bin"));
  const std::string zeros = session(std::string(buffer.size(), '\0'));
  CHECK(inspect({"tensors", "--fail-on-nan", zeros}).status == 3);
  CHECK(warns(report({"tensors", "--fail-on-nan", zeros, session(buffer)}, 1), "doubtful-buffer"));
}

TEST_CASE("a run without values leaves a gate on NaNs undecided", "[cli]") {
  std::vector<MadeRun> runs(2, kernel_run({{"relu", 5}}));
  runs[1].events.emplace_back(Logged{.scalar = 9});
  const Arguments gate = Arguments{"tensors", "--fail-on-nan"} + made(runs);
  CHECK_THAT(text_in(report(gate, 3)["undecided"]), says("run 0") && says("logged no values"));
  CHECK(report(gate + Arguments{"--runs", "1:"})["undecided"].is_null());
}

TEST_CASE("a result that was not compared does not pass", "[cli]") {
  const auto late = [](const std::string& ours, const std::string& theirs) {
    const std::string folder = data("late_nan/");
    return Arguments{"compare",
                     folder + ours + ".etdp",
                     "--debug-buffer",
                     folder + ours + ".bin",
                     "--etrecord",
                     folder + "model.etrecord",
                     "--against",
                     folder + theirs + ".etdp",
                     "--against-debug-buffer",
                     folder + theirs + ".bin",
                     "--atol",
                     "1e-5"};
  };
  CHECK_THAT(text_in(report(late("bad", "good"), 3)["undecided"]), says("run 1 was not compared"));
  CHECK(report(late("good", "bad"), 3)["pass"].is_null());
  CHECK(report(late("bad", "good") + Arguments{"--runs", ":1"})["pass"] == true);

  const std::string saved = scratch("");
  REQUIRE(inspect(Arguments{"tensors", "--save", saved} + with_values("nan")).status == 0);
  CHECK_THAT(text_in(report(Arguments{"compare", "--against", saved, "--min-snr", "40"} + with_values("nan"),
                            3)["undecided"]),
             says("NaN in both recordings"));

  REQUIRE(inspect(Arguments{"tensors", "--save", saved} + with_values("cnn_xnnpack")).status == 0);
  Entries entries = entries_of_zip(Bytes(content_of(saved)));
  std::erase_if(entries, [](const auto& entry) { return entry.first == "aten_linear_default.npy"; });
  for (auto& [name, content] : entries) name = replaced(name, "output_0", "logits");
  CHECK_THAT(text_in(report(Arguments{"compare", "--against", scratch(make_zip(entries)), "--atol", "1"} +
                                with_values("cnn_xnnpack"),
                            3)["undecided"]),
             says("output_0 was not compared"));
}

TEST_CASE("runs that repeat a compared run's results need no partner", "[cli]") {
  MadeRun run = kernel_run({{"relu", 5}});
  run.events.emplace_back(Logged{.scalar = 9});
  CHECK(report(Arguments{"compare", "--atol", "0", "--against"} + made({run}) +
               made({run, run, run}))["pass"] == true);
}

TEST_CASE("a language model's last step matches eager PyTorch, and its logits say what was chosen", "[cli]") {
  const Arguments llama = Arguments{"compare"} + with_values("llama_values");
  const Arguments gate = llama + Arguments{"--against", data("llama_values/eager.npz"), "--atol", "1e-5"};
  CHECK_THAT(text_in(report(gate, 3)["undecided"]), says("--runs"));
  const Json rows = report(gate + Arguments{"--runs", "3:"})["rows"];
  CHECK(only(rows, {{"top1", 1}})["role"] == "result");
  CHECK(where(rows, {{"top1", nullptr}}).size() == rows.size() - 1);

  // The step before. PyTorch's argmax is 105 against 115, and the figure is its kl_div.
  const Arguments earlier =
      llama + Arguments{"--runs", "3:", "--against", data("llama_values/earlier_logits.npy")};
  const Json row = only(report(earlier)["rows"], {{"name", "output_0"}});
  CHECK(row["top1"] == 0);
  CHECK(row["kl"] == close_to(0.3586569394954915));
  CHECK_THAT(inspect(earlier).out, says("top-1 agrees at 0 of 1 position"));
  CHECK_THAT(refusal(Arguments{"compare", "--against", data("llama_values/earlier_logits.npy")} +
                     with_values("types")),
             says("is one array"));
}

TEST_CASE("a result that only the archive has leaves a gate undecided", "[cli]") {
  MadeRun one = kernel_run({{"relu", 5}});
  one.events.emplace_back(Logged{.scalar = 1});
  MadeRun two = one;
  two.events.emplace_back(Logged{.scalar = 2});
  const std::string saved = scratch("");
  REQUIRE(inspect(Arguments{"tensors", "--save", saved} + made({two})).status == 0);
  const Arguments gate = {"compare", "--atol", "0", "--against", saved};
  CHECK(inspect(gate + made({two})).status == 0);
  CHECK_THAT(text_in(report(gate + made({one}), 3)["undecided"]), says("output_1 was not compared"));
}

TEST_CASE("an archive can hold several methods", "[cli]") {
  std::vector<MadeRun> runs(2, kernel_run({{"relu", 5}}));
  Entries entries;
  for (const int i : {0, 1}) {
    runs[i].events.emplace_back(Logged{.scalar = i});
    const std::string saved = scratch("");
    REQUIRE(inspect(Arguments{"tensors", "--save", saved} + made({runs[i]})).status == 0);
    entries.emplace_back(fmt::format("m{}/output_0.npy", i),
                         entries_of_zip(Bytes(content_of(saved))).at(0).second);
  }
  const Arguments gate = {"compare", "--atol", "0", "--method", "m0=:1", "--method", "m1=1:", "--against"};
  CHECK(column(report(gate + Arguments{scratch(make_zip(entries))} + made(runs))["rows"], "method") ==
        Json{"m0", "m1"});
  CHECK(report(gate + Arguments{scratch(make_zip({entries[0]}))} + made(runs), 3)["pass"].is_null());
}

}  // namespace etinspect::testing
