#include <fmt/format.h>
#include "link/place/handles.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("a delegate id matches a key exactly or not at all", "[link]") {
  Method method{"forward"};
  method.plan.instructions[3] = {.handles = {4, 5, 5},
                                 .handles_by_delegate_id = {{"1", {4}}, {"var_1:add", {5}}}};
  CHECK(resolve_handles(method, 3) == std::vector<DebugHandle>{4, 5});
  CHECK(resolve_handles(method, 3, "var_1:add") == std::vector<DebugHandle>{5});
  CHECK(resolve_handles(method, 3, "my_var_1:add").empty());
  CHECK(resolve_handles(method, 3, "11").empty());
  CHECK(resolve_handles(method, 0, "1").empty());
}

TEST_CASE("a kernel lists only its own piece of a decomposed operator", "[link]") {
  const Json kernel = only(report(linked("mlp"))["rows"], {{"kind", "kernel"}, {"instruction", 1}});
  CHECK(column(kernel["nodes"], "name") == Json{"aten_addmm_default"});
  CHECK(kernel["module"] == "fc1");
  CHECK(kernel["source"]["line"] == 15);
  // Three squeezes share a handle, and ran out of graph order.
  const Json squeezes =
      where(report(linked("transformer_xnnpack"))["rows"], {{"name", "native_call_squeeze_copy.dims_out"}});
  CHECK(column(squeezes[0]["nodes"], "name") == Json{"aten_squeeze_copy_dims_1"});
  CHECK(column(squeezes[1]["nodes"], "name") == Json{"aten_squeeze_copy_dims"});
}

TEST_CASE("init events count every time, and are never instruction 0", "[link]") {
  const Json init = only(report(linked("npu"))["rows"], {{"name", "npu_compile"}});
  CHECK(init["calls"] == 2);
  CHECK(init["instruction"].is_null());
  CHECK(init["nodes"].empty());
  CHECK(init["backend"] == "DemoNpuBackend");
}

TEST_CASE("another export's record gives no symbols", "[link]") {
  for (const auto& [dump, record] : {std::pair{"cnn", "mlp"},
                                     {"cnn_slower", "cnn"},
                                     {"cnn", "cnn_slower"},
                                     {"cnn", "cnn_xnnpack"},
                                     {"cnn_xnnpack_int8", "cnn_xnnpack"},
                                     {"cnn_xnnpack", "cnn_xnnpack_int8"},
                                     {"scan", "loop"},
                                     {"cond_xnnpack_branches", "two_conds"},
                                     {"two_conds", "nested_cond"},
                                     {"mobilenet_v2_xnnpack", "se_small"}}) {
    const Json document = report({linked(dump)[0], "--etrecord", linked(record)[2]});
    CHECK(warns(document, "record-mismatch"));
    CHECK(where(document["rows"], {{"link", "none"}}).size() == document["rows"].size());
  }
  const std::string record = make_record({{"aten.relu.default", "a"}}, R"({"0":1})");
  CHECK(warns(report(made({kernel_run({{"relu", 5}, {"tanh", 5}})}, record)), "record-mismatch"));
  CHECK(report(made({kernel_run({{"quantized_relu", 5}, {"copy_", 5}})}, record))["warnings"].empty());
}

TEST_CASE("a record for another backend gives no symbols", "[link]") {
  const MadeRun run = delegate_run({delegate_event("Add (ND, F32) #1", 2000, 3000)});
  const auto mismatches = [&](const std::string& backend) {
    return warns(report(made({run}, make_delegated_record({{"aten.add.Tensor", "a"}}, backend))),
                 "record-mismatch");
  };
  CHECK(mismatches("QnnBackend"));
  CHECK(!mismatches("XnnpackBackend"));
  CHECK(!mismatches("WrapperBackend"));
}

TEST_CASE("unlike methods are never pooled silently", "[link]") {
  CHECK_THAT(refusal(linked("unlike_methods") + Arguments{"--method", "text"}),
             says("ran 'image', not 'text'"));
  const std::string dump = data("unlike_methods/run.etdp");
  CHECK(warns(report({dump}), "mixed-methods"));
  CHECK(report({dump, "--method", "a=0::2", "--method", "b=1::2"})["warnings"].empty());
  CHECK(report({data("nested_cond/run.etdp")})["warnings"].empty());
}

TEST_CASE("without operator events, an inference's time is not the runtime's", "[link]") {
  const MadeRun run{{Timed{"Method::execute", kOutside, 1, 900}}};
  CHECK(report(made({run}))["summary"][0]["split"] == Json{{"(not profiled)", 1}});
}

TEST_CASE("an unknown backend's events nest by all their occurrences", "[link]") {
  const auto parent_of_inner = [](std::vector<Timed> events) {
    events.push_back(delegate_event("inner", 6000, 9000));
    events.push_back(delegate_event("outer", 5000, 10000));
    const Arguments profile = made({delegate_run(events)});
    check_times_add_up(profile);
    const Json document = report(profile);
    CHECK(document["warnings"].empty());
    return document["rows"][only(document["rows"], {{"name", "inner"}})["parent"].get<std::size_t>()]["name"];
  };
  CHECK(parent_of_inner({delegate_event("outer", 1000, 5000)}) == "outer");
  CHECK(parent_of_inner({delegate_event("inner", 1000, 5000)}) == "DELEGATE_CALL");
}

TEST_CASE("one kernel that contradicts the record stays unlinked", "[link]") {
  const std::string dump = scratch(replaced(content_of(data("mlp/run.etdp")), "call_relu", "call_tanh"));
  const Json document = report({dump, "--etrecord", data("mlp/model.etrecord")});
  CHECK(warns(document, "kernel-mismatch"));
  CHECK(only(document["rows"], {{"name", "native_call_tanh.out"}})["op"].is_null());
  CHECK(only(document["rows"], {{"name", "native_call_mean.out"}})["op"] == "aten.mean.dim");
}

TEST_CASE("methods are told apart, or keep what they agree on", "[link]") {
  CHECK(column(report(linked("unlike_methods"))["summary"], "method") == Json{"text", "image"});
  CHECK(column(report(linked("named_method"))["summary"], "method") == Json{"encode"});
  const Json ambiguous = report(linked("two_methods"));
  const Json embedding = only(ambiguous["rows"], {{"name", "native_call_embedding.out"}});
  CHECK(warns(ambiguous, "ambiguous-method"));
  CHECK(embedding["module"] == "embedding");
  CHECK(embedding["nodes"][0]["shape"].is_null());
  const Json settled =
      report(linked("two_methods") + Arguments{"--method", "prefill=0::2", "--method", "decode=1::2"});
  CHECK(only(settled["rows"], {{"name", "native_call_embedding.out"},
                               {"method", "decode"}})["nodes"][0]["shape"] == Json{1, 1, 32});
  CHECK_THAT(refusal(linked("two_methods") + Arguments{"--method", "encode"}), says("decode, prefill"));
  CHECK_THAT(refusal(linked("cnn") + Arguments{"--phase", "a=:3", "--phase", "b=2:"}),
             says("both 'a' and 'b'"));
}

TEST_CASE("graphs saved at the wrong moment still link", "[link]") {
  const Json late = report(linked("saved_late"));
  CHECK(warns(late, "late-graph"));
  CHECK(column(where(late["rows"], {{"kind", "kernel"}}), "module") ==
        Json{"fc1", "fc1", "", "norm", "fc2", "fc2", "", ""});
  CHECK(column(where(report(linked("saved_lowered"))["rows"], {{"link", "inferred"}}), "module") ==
        Json{"stem.conv", "blocks.0.conv", "blocks.1.conv", "blocks.2.conv", "head"});
}

TEST_CASE("instructions inside control flow are inferred", "[link]") {
  const auto inferred = [](const std::string& name) {
    return where(report(linked(name))["rows"], {{"link", "inferred"}});
  };
  CHECK(column(where(inferred("loop"), {{"kind", "kernel"}}), "calls") == Json{5, 5});
  CHECK(column(where(inferred("scan"), {{"kind", "kernel"}}), "op") ==
        Json{"aten.add.Tensor", "aten.tanh.default", "aten.mul.Tensor"});
  CHECK(only(inferred("nested_cond"), {{"kind", "kernel"}, {"instruction", 10}})["op"] == "aten.cos.default");
  CHECK(only(inferred("cond_xnnpack_branches"), {{"kind", "delegate"}, {"instruction", 6}})["nodes"].size() ==
        3);
  // Both branches of both conds have the same operators, so only the jumps tell them apart.
  const Json two = inferred("two_conds");
  CHECK(two.size() == 32);
  for (const Json& row : two) CHECK(row["source"]["line"] == (row["instruction"] < 10 ? 164 : 165));
}

TEST_CASE("independent kernels beside a delegate in a branch are not linked by order", "[link]") {
  const Json rows = report(linked("reordered_branch"))["rows"];
  CHECK(column(where(rows, {{"name", "native_call_cumsum.out"}}), "link") == Json{"none", "none"});
}

TEST_CASE("a kernel that lost its handle gets the only node that it can be", "[link]") {
  const Json kernel = only(report(linked("fused_embedding"))["rows"], {{"kind", "kernel"}});
  CHECK(kernel["link"] == "inferred");
  CHECK(kernel["op"] == "aten.embedding.default");
  const MadeNode put{"aten.index_put.default", "cache"};
  const Json twice = report(made({kernel_run({{"index_put_", 5}, {"index_put_", 5}, {"relu", 5}})},
                                 make_record({put, put, {"aten.relu.default", "a"}}, R"({"2":3})")))["rows"];
  CHECK(column(where(twice, {{"kind", "kernel"}}), "link") == Json{"inferred", "inferred", "exact"});
}

TEST_CASE("the pieces of attention are found in their partitions", "[link]") {
  const Json rows = report(linked("attention_cache"))["rows"];
  CHECK(column(where(rows, {{"name", "Softmax (NC, F32) #1"}}), "op") ==
        Json{"aten._softmax.default", "aten._softmax.default"});
  for (const Json& row : rows) CHECK(!contains(text_in(row["module"]), "_empty_nn_module_stack"));
}

TEST_CASE("a delegate's kernels tell methods apart", "[link]") {
  CHECK(column(report(linked("unlike_delegates"))["summary"], "method") == Json{"enc", "dec", "c"});
  CHECK_THAT(refusal(linked("unlike_delegates") + Arguments{"--method", "dec=:1"}), says("ran 'enc'"));
}

TEST_CASE("a run that failed is reported and kept out of the latency", "[link]") {
  const Json document = report(linked("fails_midway"));
  CHECK(warns(document, "incomplete-run"));
  CHECK(document["summary"][0]["runs"] == 9);
  CHECK(only(report(Arguments{"runs"} + linked("fails_midway"))["rows"], {{"complete", false}})["run"] == 2);
}

TEST_CASE("a constant getter is no inference", "[link]") {
  const MadeRun getter{{Timed{"Method::execute", kOutside, 1, 2}}};
  const Json document = report(made({getter, kernel_run({{"mm", 88}}), kernel_run({{"mm", 8}})}) +
                               Arguments{"--phase", "prefill=:1", "--unit", "ns"});
  CHECK(column(document["notes"], "code") == Json::array({"constant-calls"}));
  CHECK(document["warnings"].empty());
  CHECK(only(document["summary"], {{"phase", "prefill"}})["p50"] == 100);
}

TEST_CASE("a method that is stepped nests under its steps", "[link]") {
  const MadeRun run{{Timed{"native_call_relu.out", 0, 2, 7}, Timed{"OPERATOR_CALL", 0, 1, 8},
                     Timed{"Method::step", 0, 0, 10}},
                    "Default"};
  const Json rows = report(made({run}, make_record({{"aten.relu.default", "a"}}, R"({"0":1})")))["rows"];
  CHECK(column(rows, "kind") == Json{"method", "operator", "kernel"});
  CHECK(column(rows, "share") == Json{0.3, 0.2, 0.5});
  CHECK(rows[2]["module"] == "a");
}

TEST_CASE("steps are no part of the load or the inference that they trail", "[link]") {
  std::vector<MadeRun> runs = {{{Timed{"Program::load_method", kOutside, 0, 50}}, "Default"},
                               kernel_run({{"relu", 88}})};
  for (MadeRun& run : runs) {
    run.events.emplace_back(Timed{"OPERATOR_CALL", 0, 5001, 5800});
    run.events.emplace_back(Timed{"Method::step", 0, 5000, 5900});
  }
  const Json document = report(made(runs) + Arguments{"--unit", "ns"});
  CHECK(column(document["warnings"], "code") == Json{"stepped-run"});
  CHECK(column(where(document["rows"], {{"kind", "operator"}}), "avg") == Json{799, 90, 799});
  CHECK(column(report(Arguments{"load"} + made(runs))["rows"], "share") == Json{1});
  CHECK(inspect(made(runs) + Arguments{"--format", "trace"}).status == 0);
}

TEST_CASE("each of hundreds of alike methods is found", "[link]") {
  const MadeMethods methods = make_methods(300, 8);
  const Json document = report(Arguments{"runs"} + made(methods.runs, methods.record));
  REQUIRE(document["rows"].size() == 300);
  for (std::size_t i = 0; i < 300; ++i) CHECK(document["rows"][i]["method"] == fmt::format("m{}", i));
  CHECK(document["warnings"].empty());
}

TEST_CASE("too many runs that fit none of many methods are refused", "[link]") {
  MadeMethods methods = make_methods(300, 8);
  for (MadeRun& run : methods.runs) {
    for (int id = 8; id < 2000; ++id) run.events.emplace_back(Timed{"DELEGATE_CALL", id, 0, 0});
  }
  methods.runs.resize(2);
  CHECK_THAT(refusal(made(methods.runs, methods.record)), says("too many alike methods"));
}

}  // namespace etinspect::testing
