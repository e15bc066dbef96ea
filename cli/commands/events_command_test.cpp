#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("times and symbols equal the Python Inspector's", "[cli]") {
  for (const std::string name : {"mlp", "cnn", "cnn_xnnpack_int8", "transformer_xnnpack", "branch", "dynamic",
                                 "v0_4_cnn_xnnpack", "v1_0_cnn_xnnpack"}) {
    const Json answer = Json::parse(content_of(data(name + "/run.inspector.json")));
    const Json document = report(linked(name));
    REQUIRE(document["blocks"].size() == answer["blocks"].size());
    for (std::size_t block = 0; block < answer["blocks"].size(); ++block) {
      const Json rows = where(document["rows"], {{"block", block}});
      CHECK(rows.size() == answer["blocks"][block]["events"].size());
      for (const Json& event : answer["blocks"][block]["events"]) {
        INFO(name << " " << event.dump());
        const bool outside = contains(text_in(event["name"]), "::");
        const Json row =
            only(rows, {{"name", event["name"]}, {"instruction", outside ? Json() : event["instruction"]}});
        for (const char* field : {"min", "p10", "p50", "p90", "max", "avg", "runs"})
          CHECK(row[field].get<double>() == close_to(event[field]));
        if (outside || event["op_types"].empty()) continue;
        CHECK(row["link"] == "exact");
        CHECK(row["debug_handles"][0] == event["debug_handles"][0]);
        if (row["kind"] == "kernel" && event["modules"].size() == 1)
          CHECK(row["module"] == event["modules"][0]);
      }
    }
  }
}

TEST_CASE("dumps are pooled, and slices count within each", "[cli]") {
  const Json rows =
      report({"runs", data("cnn/repeats/01.etdp"), data("cnn/repeats/02.etdp"), "--runs", "-2:"})["rows"];
  CHECK(column(rows, "dump") == Json{0, 0, 1, 1});
  CHECK(rows[0]["run"] == rows[2]["run"]);
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--warmup", "99"}), says("leaves no inference"));
}

TEST_CASE("cycles become times only with a frequency", "[cli]") {
  const std::string dump = make_dump({kernel_run({{"mm", 488}})});
  const auto latency = [&](const Arguments& more) {
    return Json::parse(inspect(Arguments{"-", "--json"} + more, console_log(dump)).out)["summary"][0];
  };
  CHECK(latency({})["unit"] == "cycles");
  CHECK(latency({"--frequency", "250MHz", "--unit", "us"})["p50"] == 2);
  CHECK(latency({"--tick-unit", "us"})["p50"] == 0.5);
  CHECK_THAT(refusal({scratch(console_log(dump)), "--unit", "ms"}), says("--frequency"));
  CHECK_THAT(refusal({scratch(console_log(dump)), scratch(make_dump({kernel_run({{"mm", 7}})}))}),
             says("different units"));
}

TEST_CASE("the Python tool's flags work", "[cli]") {
  const std::string tsv = scratch("");
  CHECK(inspect({"--etdump_path", data("mlp/run.etdp"), "--etrecord_path=" + data("mlp/model.etrecord"),
                 "--source_time_scale", "ns", "--target_time_scale", "us", "--tsv_path", tsv})
            .status == 0);
  CHECK_THAT(content_of(tsv),
             says("\tevent_block_name\tevent_name\tp10 (us)\tp50 (us)\tp90 (us)\tavg (us)\tmin (us)\tmax "
                  "(us)\top_types\tis_delegated_op\tdelegate_backend_name\tstart_time\n") &&
                 says("\t['aten.relu.default']\tFalse\t\t[") && !says("OPERATOR_CALL"));
  CHECK(report(with_values("mlp") + Arguments{"--compare_results"}) ==
        report(Arguments{"compare"} + with_values("mlp")));
}

TEST_CASE("the table points out what skews it", "[cli]") {
  CHECK_THAT(inspect(linked("mlp")).out, says("cold first run"));
  CHECK_THAT(inspect(linked("mlp") + Arguments{"--warmup", "1"}).out, !says("cold"));
  CHECK_THAT(inspect({data("mlp/debug.etdp")}).out, says("inflate") && says("--etrecord"));
}

TEST_CASE("the graph says what is delegated", "[cli]") {
  const Json document = report({"graph", data("cnn_xnnpack_int8/model.etrecord")});
  CHECK(column(where(document["rows"], {{"backend", nullptr}}), "op") == Json{"aten.mean.dim"});
  CHECK(document["methods"][0]["delegated"][0]["partitions"] == 2);
  CHECK(only(report({"memory", data("mlp/allocations.etdp")})["rows"], {{"allocator", "scratch"}})["bytes"] ==
        69'760);
}

TEST_CASE("warnings can be made errors, or ignored", "[cli]") {
  CHECK_THAT(refusal(linked("saved_late") + Arguments{"--strict"}), says("late-graph"));
  CHECK(inspect(linked("saved_late") + Arguments{"--strict", "--ignore-warning", "late-graph"}).err.empty());
}

TEST_CASE("bad usage is refused with a hint", "[cli]") {
  CHECK_THAT(refusal({}), says("--help"));
  CHECK_THAT(refusal({"dif", "a", "b"}), says("did you mean 'diff'"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--fromat", "csv"}), says("did you mean '--format'"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--by", "layer"}), says("op, module"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--top"}), says("--top: needs a value"));
  CHECK_THAT(refusal({data("mlp/run.etdp"), "--etrecord", ""}), says("--etrecord"));
  CHECK_THAT(refusal(Arguments{"runs"} + linked("mlp") + Arguments{"--format", "html"}), says("not one of"));
  CHECK_THAT(inspect({"compile", "--help"}).out, says("Examples:") && says("compile TRACE"));
}

TEST_CASE("an output file is written whole or not at all, and never over an input", "[cli]") {
  const std::string kept = scratch("earlier");
  refusal(linked("mlp") + Arguments{"--sort", "nothing", "-o", kept});
  CHECK(content_of(kept) == "earlier");
  const std::string blank = scratch("");
  CHECK(inspect(linked("mlp") + Arguments{"--json", "-o", blank}).out.empty());
  CHECK(Json::parse(content_of(blank))["schema"] == 1);
  const std::string dump = scratch(content_of(data("mlp/run.etdp")));
  CHECK_THAT(refusal({dump, "-o", dump}), says("is an input"));
#ifdef __linux__
  CHECK_THAT(refusal({dump, "-o", "/dev/full"}), says("no space left"));
#endif
}

}  // namespace etinspect::testing
