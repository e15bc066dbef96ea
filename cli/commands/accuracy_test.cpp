#include "testing/folders.h"

namespace etinspect::testing {
namespace {

std::string recorded(const std::string& name) { return data("values/" + name); }

Arguments compared_builds(const std::string& ours, const std::string& theirs) {
  return {"compare", recorded(ours), "--against", recorded(theirs)};
}

const Arguments& int8_against_float() {
  static const Arguments kArguments = compared_builds("int8.profile", "float.profile");
  return kArguments;
}

/// A copy of a recording, with `from` replaced in its list of inputs.
std::string with_changed_index(const std::string& name, const std::string& from, const std::string& to) {
  Entries files = {{"model.etrecord", content_of(recorded(name + "/model.etrecord"))}};
  const std::string values = recorded(name + "/values") + "/";
  for (const std::string file :
       {"values.etdp", "values.bin", "tapped.pte", "inputs.npz", "results.npz", "recording.json"})
    files.emplace_back("values/" + file, content_of(values + file));
  files.back().second = replaced(files.back().second, from, to);
  return folder_with(files);
}

bool has_note(const Json& document, std::string_view code) {
  return std::ranges::any_of(document["notes"],
                             [&](const Json& each) { return text_in(each["code"]) == code; });
}

}  // namespace

TEST_CASE("inner values have the names, layout and elements of eager PyTorch", "[cli][accuracy]") {
  const Json rows = report({"compare", recorded("float.profile"), "--against", recorded("eager.npz"),
                            "--atol", "1e-4", "--rtol", "1e-4"},
                           3)["rows"];
  CHECK(column(where(rows, {{"inner", true}}), "module") ==
        Json{"stem.act", "left.act", "right.act", "", "down.act", "mix.act", "pool", ""});
  CHECK(has_none(rows, {{"pass", false}}));
  CHECK(only(rows, {{"module", "down.act"}})["shape"] == Json{1, 16, 6, 6});
}

TEST_CASE("a float layer that magnifies an error points back at the quantized one", "[cli][accuracy]") {
  const Json document = report(compared_builds("scorer_int8.profile", "scorer_float.profile"));
  CHECK(document["worst_layer"]["op"] == "aten.gelu.default");
  CHECK(column(document["causes"], "code") == Json{"magnified-error", "not-quantized"});
  CHECK_THAT(document["causes"][0]["cure"], says(R"(path != "0")"));
}

TEST_CASE("the cosine of one number passes no gate", "[cli][accuracy]") {
  const Arguments gate = compared_builds("scorer_int8.profile", "scorer_float.profile") +
                         Arguments{"--results", "--min-cosine", "0.9999"};
  CHECK_THAT(report(gate, 3)["undecided"], says("output_0 is one number"));
  CHECK(report(gate + Arguments{"--min-snr", "10"})["pass"] == true);
}

TEST_CASE("an int8 inner value is dequantized, in its figures and when it is saved", "[cli][accuracy]") {
  const std::string saved = scratch("");
  const Json rows = report({"tensors", recorded("int8.profile"), "--save", saved, "--fail-on-nan"})["rows"];
  const Json stem = only(rows, {{"name", "aten_relu_default"}});
  const Json real =
      only(report({"tensors", recorded("float.profile")})["rows"], {{"name", "aten_relu_default"}});
  CHECK(stem["dtype"] == "int8");
  CHECK(stem["mean"].get<double>() == Approx(real["mean"].get<double>()).margin(stem["scale"].get<double>()));
  const Json again = report({"compare", recorded("int8.profile"), "--against", saved})["rows"];
  CHECK(where(again, {{"inner", true}, {"max_abs", 0}}).size() == where(rows, {{"inner", true}}).size());
}

TEST_CASE("a device's dump needs the tapped program, and names nothing wrongly without it",
          "[cli][accuracy]") {
  const std::string folder = recorded("int8.profile/");
  const Arguments device = {"tensors",        scratch(content_of(folder + "values/values.etdp")),
                            "--debug-buffer", folder + "values/values.bin",
                            "--etrecord",     folder + "model.etrecord",
                            "--fail-on-nan"};
  CHECK(only(report(device + Arguments{"--pte", folder + "values/tapped.pte"})["rows"],
             {{"module", "right.act"}})["inner"] == true);
  const Json unnamed = report(device, 3);
  CHECK(warns(unnamed, "program-mismatch"));
  CHECK(where(unnamed["rows"], {{"name", nullptr}}).size() == unnamed["rows"].size() - 1);
}

TEST_CASE("the worst layer is the one with the fault, and its cause is named", "[cli][accuracy]") {
  const Json wide = report(int8_against_float());
  CHECK(wide["worst_layer"]["layer"] == "right.conv");
  CHECK(wide["worst_layer"]["snr_drop"] > 20);
  CHECK(column(wide["causes"], "code") == Json{"weight-scale", "quantized"});
  CHECK_THAT(inspect(int8_against_float()).out,
             says("worst     convolution in right.conv") && says("is_per_channel=True"));

  // By the SNR of whole values, the loud channel's reader would be blamed.
  const Json loud = report(compared_builds("loud_int8.profile", "loud_float.profile"));
  CHECK(loud["worst_layer"]["layer"] == "down.conv");
  CHECK(loud["causes"][0]["code"] == "loud-channel");
  CHECK_THAT(text_in(loud["causes"][0]["evidence"]), says("Channel 1 "));

  const Json clipped = report(compared_builds("clipped_int8", "clipped_float") +
                              Arguments{"--etrecord", recorded("int8.profile/model.etrecord"),
                                        "--against-etrecord", recorded("float.profile/model.etrecord")});
  CHECK(clipped["worst_layer"]["op"] == "quantized_decomposed.quantize_per_tensor.default");
  CHECK(column(clipped["causes"], "code") == Json{"clipping"});
}

TEST_CASE("an archive of the float build gives the same worst layer", "[cli][accuracy]") {
  const Arguments archive = {"compare", recorded("int8.profile"), "--against", recorded("eager.npz")};
  for (const Arguments& extra :
       {Arguments{}, Arguments{"--against-etrecord", recorded("float.profile/model.etrecord")}})
    CHECK(report(archive + extra)["worst_layer"]["layer"] == "right.conv");
}

// By the runtime's own results, `loud` has 0.85 dB, a cosine of 0.984 and another top class.
TEST_CASE("the results of a set of inputs are gated together", "[cli][accuracy]") {
  const Json document = report(int8_against_float() + Arguments{"--results"});
  CHECK(column(document["rows"], "input") == Json{"even", "inverted", "loud", "quiet"});
  CHECK(std::tuple(document["worst_input"], document["top1"]) == std::tuple("loud", 0.75));
  CHECK(document["worst_layer"].is_null());
  CHECK(inspect(int8_against_float() + Arguments{"--min-top1", "75%", "--min-cosine", "0.97"}).status == 0);
  for (const Arguments& gate : {Arguments{"--min-top1", "76%"}, Arguments{"--min-cosine", "0.99"}})
    CHECK(report(int8_against_float() + gate, 1)["first_divergence"]["input"] == "loud");
  CHECK_THAT(refusal(int8_against_float() + Arguments{"--min-cosine", "99"}), says("from -1 to 1"));
  CHECK_THAT(refusal(int8_against_float() + Arguments{"--min-top1", "101%"}), says("100%"));
}

TEST_CASE("inputs are paired by content, and a side that had others never passes", "[cli][accuracy]") {
  const auto gate = [](const std::string& theirs) {
    return Arguments{"compare", recorded("int8.profile"), "--against", theirs, "--min-cosine", "-1"};
  };
  CHECK(report(gate(with_changed_index("float.profile", "quiet", "renamed")))["pass"] == true);
  CHECK(warns(report(gate(with_changed_index("float.profile", R"("quiet", "digest": "f:)",
                                             R"("quiet", "digest": "f:0)")),
                     3),
              "different-inputs"));
  CHECK_THAT(text_in(report(gate(recorded("clipped_float")), 3)["undecided"]),
             says("the input even was not compared"));

  const Json other =
      report({"compare", recorded("loud_int8.profile"), "--against", recorded("clipped_float"),
              "--against-etrecord", recorded("float.profile/model.etrecord"), "--min-snr", "30"},
             3);
  CHECK(other["worst_layer"].is_null());
  CHECK(other["first_divergence"].is_null());
}

TEST_CASE("neither a folded batch norm nor another attention blames a layer", "[cli][accuracy]") {
  for (const auto& [ours, theirs] : {std::pair("int8", "float"), std::pair("float", "int8")}) {
    const std::string folder = "folded_batch_norm/";
    CHECK(report(compared_builds(folder + ours, folder + theirs) + Arguments{"--min-snr", "38"})["rows"]
              .size() >= 3);
  }
  CHECK(report(compared_builds("eager_attention/eager", "eager_attention/sdpa") +
               Arguments{"--min-snr", "60"})["rows"]
            .size() >= 20);
}

TEST_CASE("a value that nothing reads fails no gate", "[cli][accuracy]") {
  const std::string record = scratch(make_record(
      {{"aten.log.default", "unused", std::vector{0}}, {"aten.relu.default", "used", std::vector{0}}},
      R"({"0":1,"1":2})"));
  MadeRun run = kernel_run({{"log", 5}, {"relu", 5}});
  for (const InstructionId instruction : {0, 1})
    run.events.emplace_back(Logged{instruction, {{{DType::kFloat32, {2}, {1}}, 64 * instruction}}});
  const std::string dump = scratch(make_dump({run}));
  const auto buffer = [](float unused, float used) {
    std::vector<float> values(18);
    values[0] = unused;
    values[16] = used;
    return scratch({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
  };
  const auto status = [&](const Arguments& command, float unused, float used) {
    return inspect(command + Arguments{dump, "--etrecord", record, "--debug-buffer", buffer(unused, used)})
        .status;
  };
  const Arguments compare = {"compare",   "--atol", "0", "--against", dump, "--against-debug-buffer",
                             buffer(1, 1)};
  CHECK(status(compare, 5, 1) == 0);
  CHECK(status(compare, 1, 5) == 1);
  CHECK(status({"tensors", "--fail-on-nan"}, NAN, 1) == 0);
  CHECK(status({"tensors", "--fail-on-nan"}, 1, NAN) == 1);
}

TEST_CASE("inputs that were not logged are named beside the first layer", "[cli][accuracy]") {
  CHECK(has_note(report({"tensors", recorded("nan_input")}), "unchecked-inputs"));
  CHECK(!has_note(report({"tensors", data("nan")}), "unchecked-inputs"));
  CHECK(
      has_note(report({"compare", data("cnn_xnnpack_int8"), "--against", data("cnn")}), "unchecked-inputs"));
  CHECK(!has_note(report(int8_against_float()), "unchecked-inputs"));
}

TEST_CASE("a detector whose scores are all zero does not pass", "[cli][accuracy]") {
  const Json document = report(
      {"compare", recorded("detector/int8.etdp.gz"), "--debug-buffer", recorded("detector/int8.bin.gz"),
       "--against", recorded("detector/eager.npy"), "--min-snr", "40"},
      3);
  CHECK_THAT(text_in(document["undecided"]), says("is 0 throughout [:, 4, :]") && says("3 slices"));
}

TEST_CASE("damaged or mixed recordings of values are refused with their cause", "[cli][accuracy]") {
  CHECK_THAT(refusal({"tensors", recorded("int8.profile"), data("nan/debug.etdp")}), says("one folder"));
  CHECK_THAT(refusal({"tensors", with_changed_index("int8.profile", "digest", "hash")}),
             says("recording.json") && says("digest"));
  CHECK_THAT(refusal({"tensors", with_changed_index("int8.profile", "}], \"omissions",
                                                    R"(}, {"name": "more", "digest": "f:0"}], "omissions)")}),
             says("results.npz: lacks result 0 of the input more"));
}

}  // namespace etinspect::testing
