#include "time/costs.h"
#include "testing/programs.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("the events' MACs add up to PyTorch's count, from either file", "[time]") {
  for (const std::string name :
       {"cnn_portable", "cnn_xnnpack", "cnn_int8", "transformer_xnnpack", "convnext"}) {
    for (const char* file : {"model.pte", "model.etrecord"}) {
      INFO(name << " " << file);
      const Arguments files = {program_file(name, "run.etdp"), program_file(name, file)};
      const double truth = truth_of(name)["methods"][0]["macs"];
      CHECK(sum(report(files)["rows"], "macs") == truth);
      CHECK(sum(report(files + Arguments{"--by", "op"})["rows"], "macs") == truth);
    }
  }
}

TEST_CASE("a rate comes only from known shapes and a time that the clock resolves", "[time]") {
  const auto heavy = [](const std::string& name) {
    Json rows = where(report({program_file(name, "run.etdp"), program_file(name, "model.pte")})["rows"],
                      Json::object());
    rows.erase(std::remove_if(rows.begin(), rows.end(),
                              [](const Json& row) { return !(number_in(row["macs"]) > 0); }),
               rows.end());
    REQUIRE_FALSE(rows.empty());
    return rows;
  };
  for (const Json& row : heavy("cnn_portable"))
    CHECK(row["macs_per_second"] == close_to(number_in(row["macs"]) / number_in(row["self_p50"]) * 1000));
  for (const Json& row : heavy("dynamic")) CHECK(row["macs_per_second"].is_null());
  const std::vector<Ticks> whole_microseconds = {0, 1000, 0, 2000};
  CHECK_FALSE(rates_of({8, 8}, 500, whole_microseconds, {}, {}).macs_per_second);
  CHECK(rates_of({8, 8}, 1000, whole_microseconds, {}, {}).macs_per_second.value_or(0) == close_to(8e6));
  CHECK_FALSE(rates_of({8, 8}, 1000, whole_microseconds, {Unit::kCycles}, {}).macs_per_second);
}

TEST_CASE("a recording's shapes give dynamic layers their true MACs and rates", "[sizes]") {
  const Json document = report({data("requests/small_image")});
  CHECK(sum(document["rows"], "macs") == 48 * 48 * 9 * (3 * 8 + 5 * 8 * 8));
  CHECK(sum(document["rows"], "macs_per_second") > 0);
  CHECK(document["summary"][0]["shapes"] == Json::parse("[[1, 3, 48, 48]]"));
  CHECK_THAT(inspect({data("requests/small_image")}).out, says("1×3×48×48 · 1 thread"));
}

TEST_CASE("pieces are summed under the operator that the author wrote", "[time]") {
  const Arguments encoder = {program_file("whisper", "run.etdp.gz"),
                             program_file("whisper", "model.etrecord"), "--only", "encoder"};
  const Json first = report(encoder + Arguments{"--by", "original"})["rows"][0];
  CHECK(first["key"] == "scaled_dot_product_attention");
  CHECK(first["share"] > 0.55);
  CHECK_THAT(inspect(encoder).out, says("part of") && says("scaled_dot_product_attention"));
}

TEST_CASE("a record alone does not give an int8 kernel the bytes of floats", "[time]") {
  const Arguments files = {data("programs/cnn_int8/run.etdp"), data("programs/cnn_int8/model.etrecord"),
                           "--by", "work"};
  for (const Json& row : where(report(files)["rows"], {{"op", "aten.convolution.default"}})) {
    CHECK(row["macs"] > 0);
    CHECK(row["bytes"].is_null());
  }
}

}  // namespace etinspect::testing
