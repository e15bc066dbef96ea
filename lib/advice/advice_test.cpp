#include <algorithm>
#include <set>

#include "load/container/dump_file.h"
#include "load/etdump/run_reader.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

Arguments all_files(const std::string& name, const std::string& dump = "run.etdp") {
  return {program_file(name, dump), program_file(name), program_file(name, "model.etrecord")};
}

Json findings(const Arguments& arguments) { return report(Arguments{"advise"} + arguments)["rows"]; }

/// The codes of the findings that have a time.
std::vector<std::string> timed_codes(const Arguments& arguments) {
  const Result result = inspect(Arguments{"advise", "--json"} + arguments);
  REQUIRE(result.status == 0);
  std::vector<std::string> codes;
  const Json rows = Json::parse(result.out).at("rows");
  for (const Json& row : rows) {
    if (!row["time"].is_null()) codes.push_back(row["code"]);
  }
  return codes;
}

Json table_rows(const Arguments& arguments) { return report(Arguments{"--by", "work"} + arguments)["rows"]; }

/// Decode steps whose attention, and whose other kernels, slow by so many ticks each.
Arguments slowing_steps(Ticks attention, Ticks others) {
  std::vector<MadeRun> runs = {kernel_run({{"mm", 90'000}, {"update_cache", 9000}, {"custom_sdpa", 30'000}})};
  for (Ticks step = 0; step < 100; ++step)
    runs.push_back(kernel_run(
        {{"mm", 3000 + 3 * others * step}, {"update_cache", 100}, {"custom_sdpa", 1000 + attention * step}}));
  return made(runs);
}

/// Whisper's recording, with the first linear layer of these instructions 0.5 ms slower in every run.
std::string whisper_stalled_at(const std::set<InstructionId>& instructions) {
  const Dump dump = unwrap_dumps("whisper", Bytes(content_of(program_file("whisper", "run.etdp.gz")))).at(0);
  EventTable events;
  RunReader reader(events);
  std::vector<MadeRun> runs(count_runs(dump));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const RunLog& log = reader.read(dump, i);
    std::vector<Ticks> stalls;
    for (const Occurrence& each : log.occurrences) {
      const Event& event = events[each.event];
      if (event.name == "Fully Connected (NC, F32) GEMM #1" &&
          instructions.contains(event.instruction.value_or(kOutside)))
        stalls.push_back(each.end);
    }
    const auto delayed = [&](Ticks time) {
      return time + 500'000 * std::ranges::count_if(stalls, [&](Ticks stall) { return stall <= time; });
    };
    runs[i].name = log.name;
    for (const Occurrence& each : log.occurrences) {
      const Event& event = events[each.event];
      runs[i].events.emplace_back(Timed{event.name, event.instruction.value_or(kOutside), delayed(each.start),
                                        delayed(each.end), std::string(each.metadata), event.naming});
    }
  }
  return scratch(make_dump(runs));
}

}  // namespace

TEST_CASE("a model on portable kernels is told to delegate, whichever files are given", "[advice]") {
  const Arguments files = all_files("cnn_portable");
  for (const Arguments& given : {files, Arguments{files[0], files[1]}, Arguments{files[0]}}) {
    CHECK(timed_codes(given) == std::vector<std::string>{"nothing-delegated"});
    CHECK(findings(given)[0]["share"] > 0.95);
  }
  CHECK_THAT(findings(files)[0]["action"], says("XnnpackPartitioner"));
  CHECK_THAT(findings(files + Arguments{"--tick-unit", "cycles"})[0]["action"],
             says("Ethos-U") && !says("Xnnpack"));
}

TEST_CASE("attention's pieces are one finding, with the time that the table gives them", "[advice]") {
  const Arguments files = all_files("whisper", "run.etdp.gz");
  const Json first = findings(files)[0];
  const Json pieces =
      where(table_rows(files),
            {{"method", "encoder"}, {"role", "kernel"}, {"original_op", "scaled_dot_product_attention"}});
  CHECK(first["code"] == "not-delegated");
  CHECK(first["method"] == "encoder");
  CHECK(first["op"] == "scaled_dot_product_attention");
  CHECK(first["time"] == close_to(sum(pieces, "typical")));
  CHECK(first["share"] == close_to(sum(pieces, "typical_share")));
  CHECK(first["where"] == Json{"encoder.layers.1.self_attn", "encoder.layers.0.self_attn"});
  CHECK_THAT(first["lines"][0], says("modeling_whisper.py:345"));
  CHECK(first["remedy"] == "plain-softmax");
}

TEST_CASE("attention's guard is known by its kernels without a record", "[advice]") {
  const Json first = findings({program_file("whisper", "run.etdp.gz"), program_file("whisper")})[0];
  CHECK(first["op"] == "scaled_dot_product_attention");
  CHECK_THAT(first["evidence"], says("By their order"));
}

TEST_CASE("large depthwise filters are slow kernels, by the program or by the record", "[advice]") {
  const Arguments files = all_files("convnext");
  for (const Arguments& given : {files, Arguments{files[0], files[1]}, Arguments{files[0], files[2]}}) {
    const Json first = findings(given)[0];
    CHECK(first["code"] == "slow-kernel");
    CHECK_THAT(first["evidence"], says("5 layers do 17%") && says("depthwise, such as 7×7"));
  }
  Json modules = findings(files)[0]["where"];
  std::sort(modules.begin(), modules.end());
  CHECK(modules == Json{"features.1.0.block.0", "features.1.1.block.0", "features.3.0.block.0",
                        "features.3.1.block.0", "features.5.0.block.0"});
  CHECK_THAT(inspect({"advise", files[0]}).out,
             says("Slow layers were not looked for") && !says("slow-kernel"));
}

TEST_CASE("a layer is not slow for its shape while an identical one is fast", "[advice]") {
  const auto found = [](const std::set<InstructionId>& instructions) {
    return findings({whisper_stalled_at(instructions), program_file("whisper"),
                     program_file("whisper", "model.etrecord")});
  };
  // These two instructions start with fc1, in each of the encoder's two layers.
  CHECK(has_none(found({38}), {{"code", "slow-kernel"}}));
  CHECK(only(found({20, 38}), {{"code", "slow-kernel"}})["where"].size() == 2);
}

TEST_CASE("healthy models get no finding with a time", "[advice]") {
  for (const Arguments& model : {linked("mobilenet_v2_xnnpack"), linked("unet"), linked("se_small"),
                                 linked("se_small_int8"), all_files("cnn_wide"), all_files("cnn_fp16")})
    CHECK(timed_codes(model).empty());
  CHECK_THAT(inspect(Arguments{"advise"} + linked("unet")).out, says("No other known cause takes 5%"));
  CHECK_THAT(findings(linked("unet"))[0]["evidence"], says("They take 56% of the time"));
}

TEST_CASE("a reason for not delegating is given only where the partitioner's source has one", "[advice]") {
  const auto about = [](const Arguments& files, const char* op) {
    return only(findings(files), {{"code", "not-delegated"}, {"op", op}});
  };
  CHECK_THAT(about(all_files("convnext"), "layer_norm")["evidence"], says("no rule for native_layer_norm"));
  CHECK_THAT(about(all_files("transformer_xnnpack"), "matmul")["action"], says("get_transform_passes"));
  CHECK_THAT(about(linked("cnn_xnnpack"), "mean")["action"], says("keepdim=True"));
  const Json pooling = about(linked("v1_0_cnn_xnnpack"), "max_pool2d");
  CHECK_THAT(pooling["evidence"], !says("partitioner"));
  CHECK_THAT(pooling["action"], says("logging.DEBUG"));
}

TEST_CASE("a language model's own kernels are no finding", "[advice]") {
  const Json rows = findings(all_files("llama_8da4w", "run.etdp.gz") + Arguments{"--min-share", "0%"});
  CHECK(has_none(rows, {{"code", "not-delegated"}, {"op", "custom_sdpa"}}));
  CHECK(has_none(rows, {{"op", "update_cache"}}));
  CHECK_THAT(only(rows, {{"code", "many-partitions"}, {"phase", "decode"}})["evidence"],
             says("24 partitions") && says("custom_sdpa"));
}

TEST_CASE("partitions have no time, since a dump cannot tell their cost from the tracer's", "[advice]") {
  const Arguments files = all_files("transformer_xnnpack");
  const Json finding = only(findings(files), {{"code", "many-partitions"}});
  CHECK(finding["time"].is_null());
  CHECK_THAT(finding["evidence"], says("8 partitions, split by matmul, mean and layer_norm"));
}

TEST_CASE("transposes and conversions that the backend put in are findings", "[advice]") {
  const Arguments files = all_files("cnn_int8") + Arguments{"--min-share", "1%"};
  const Json table = table_rows(all_files("cnn_int8"));
  const Json layout = only(findings(files), {{"code", "layout-changes"}});
  CHECK(layout["time"] == close_to(sum(where(table, {{"key", "(inserted transpose)"}}), "typical")));
  CHECK(!layout["where"].empty());
  CHECK_THAT(only(findings({files[0]}), {{"code", "layout-changes"}})["evidence"], says("may have asked"));
  const Arguments converting =
      made({delegate_run({delegate_event("Convert (NC) #1", 1000, 5000),
                          delegate_event("Fully Connected (NC, QS8) GEMM #1", 5000, 11'000)})});
  CHECK(only(findings(converting), {{"code", "conversions"}})["time"] == close_to(0.004));
}

TEST_CASE("layers on a backend's clock are judged on that clock alone", "[advice]") {
  const auto qnn = [](const std::string& dump, const std::string& record) {
    return Arguments{data("vendors/" + dump + "/run.etdp.gz"), data("vendors/" + record + "/model.etrecord")};
  };
  // The 9×9 head is in proportion to its work. Its time would not be for the 3×3 head of the other record.
  CHECK(has_none(findings(qnn("qnn_slow", "qnn_slow")), {{"code", "slow-kernel"}}));
  const Json slow = findings(qnn("qnn_slow", "qnn_cnn"))[0];
  const Json layers = report(Arguments{"--by", "work"} + qnn("qnn_slow", "qnn_cnn"))["own_clock"];
  const Json head = only(layers, {{"module", "head"}, {"op", "aten.convolution.default"}});
  CHECK(slow["code"] == "slow-kernel");
  CHECK(slow["where"] == Json{"head"});
  CHECK(slow["own_clock"] == "QnnBackend");
  CHECK(slow["unit"] == "cycles");
  CHECK(slow["time"] == head["typical"]);
  CHECK(slow["share"] == close_to(head["typical_share"]));
  const Json split = findings(qnn("qnn_split", "qnn_split"));
  CHECK(only(split, {{"code", "layout-changes"}})["unit"] == "cycles");
  // The wait for the NPU is no cost of entering a partition.
  CHECK(only(split, {{"code", "many-partitions"}})["time"].is_null());
  const Json repacking =
      only(findings({data("vendors/vulkan_cnn/run.etdp.gz")}), {{"code", "layout-changes"}});
  CHECK(repacking["own_clock"] == "VulkanBackend");
}

TEST_CASE("growth is the context's only if one operator grows more than the rest", "[advice]") {
  const Json finding = only(findings(slowing_steps(20, 0)), {{"code", "grows-with-context"}});
  CHECK(finding["op"] == "custom_sdpa");
  CHECK(finding["time"].is_null());
  CHECK(has_none(findings(slowing_steps(5, 5)), {{"code", "grows-with-context"}}));
}

TEST_CASE("a cold start and a weight that is stored twice have no time, and come last", "[advice]") {
  CHECK(findings(all_files("convnext")).back()["code"] == "cold-start");
  CHECK(has_none(findings(all_files("convnext") + Arguments{"--warmup", "1"}), {{"code", "cold-start"}}));
  const Json rows = findings(all_files("whisper", "run.etdp.gz"));
  const Json& last = rows.back();
  CHECK(last["code"] == "duplicate-weights");
  CHECK(last["share"].is_null());
  CHECK(last["bytes"] == report({"size", program_file("whisper")})["duplicate_bytes"]);
  CHECK(last["where"][0] == "decoder.embed_tokens");
  CHECK(last["where"][1] == "proj_out");
  for (std::size_t i = 1; i < rows.size(); ++i)
    CHECK((rows[i]["time"].is_null() || rows[i - 1]["time"] >= rows[i]["time"]));
}

TEST_CASE("one stall makes no finding", "[advice]") {
  std::vector<MadeRun> runs(9, kernel_run({{"softmax", 10'000}, {"relu", 100}}));
  runs[4] = kernel_run({{"softmax", 10'000}, {"relu", 5'000'000}});
  CHECK(column(findings(made(runs)), "op") == Json{"softmax"});
}

TEST_CASE("the default table ends with a large finding, and only that table", "[advice]") {
  const auto last_line = [](const Arguments& arguments) {
    const std::string text = inspect(arguments).out;
    return std::string(after_last(trim(text), "\n"));
  };
  CHECK_THAT(last_line(all_files("convnext")), says("advice") && says("slow-kernel") && says("55.2%"));
  CHECK_THAT(last_line(all_files("cnn_int8")), !says("advice"));
  CHECK_THAT(last_line(all_files("convnext") + Arguments{"--by", "op"}), !says("advice"));
}

TEST_CASE("findings are selected as rows are, and keep their numbers", "[advice]") {
  const Arguments advise = Arguments{"advise"} + all_files("convnext");
  CHECK_THAT(inspect(advise + Arguments{"--top", "1"}).out, says("slow-kernel") && !says("layer_norm"));
  CHECK_THAT(inspect(advise + Arguments{"--filter", "not-"}).out, says("\n2.") && !says("slow-kernel"));
  CHECK_THAT(refusal(advise + Arguments{"--min-share", "5"}), says("5%"));
}

TEST_CASE("what the partitioner refused is not advised again", "[advice]") {
  const auto action = [](const std::string& name) {
    return text_in(findings({data("refused/" + name)})[0]["action"]);
  };
  CHECK_THAT(action("bfloat16"), says("float32") && !says("enable_bf16"));
  CHECK_THAT(action("float64"), says("float32"));
  CHECK_THAT(action("conv3d"), says("2-D convolutions"));
  CHECK(findings({data("refused/channel_mean")})[0]["op"] == "mean");
  CHECK_THAT(action("channel_mean"), !says("keepdim"));
}

TEST_CASE("a recording gets its remedy from the .pte, from the ETRecord, and with no dump", "[advice]") {
  for (const std::string remedy : {"eval", "fold-constants", "custom-sdpa", "group-queries",
                                   "remove-idle-expands", "enable-bf16", "pad-before-pooling"}) {
    INFO(remedy);
    const std::string folder = data("advice/" + remedy);
    const std::string dump = folder + "/run.etdp";
    for (const Arguments& files : {Arguments{folder}, Arguments{dump, folder + "/model.pte"},
                                   Arguments{dump, folder + "/model.etrecord"}}) {
      const Json rows = findings(files + Arguments{"--min-share", "0%"});
      const Json of_one_phase = where(rows, {{"phase", rows[0]["phase"]}});
      CHECK(only(of_one_phase, {{"remedy", remedy}})["share"] > 0.15);
      CHECK(sum(of_one_phase, "share") <= 1);
    }
    const Json untimed = only(findings({folder + "/model.pte"}), {{"remedy", remedy}});
    CHECK(untimed["time"].is_null());
    CHECK(untimed["method"] == "forward");
  }
}

TEST_CASE("what XNNPACK adds gets the remedy for where it is", "[advice]") {
  for (const std::string remedy : {"channels-last", "conv1d-as-conv2d", "integer-ends"})
    CHECK(findings({data("advice/" + remedy)})[0]["remedy"] == remedy);
}

TEST_CASE("a program alone is advised, at its modules if the ETRecord is given", "[advice]") {
  const Json rows = findings({program_file("whisper"), program_file("whisper", "model.etrecord")});
  CHECK_THAT(only(rows, {{"remedy", "plain-softmax"}, {"method", "encoder"}})["where"][0], says("self_attn"));
  CHECK(only(rows, {{"code", "duplicate-weights"}})["bytes"] > 0);
  CHECK(has_none(findings({program_file("whisper"), "--method", "encoder"}), {{"method", "decoder"}}));
  CHECK_THAT(inspect({"advise", program_file("cnn_int8")}).out, says("No dump was given"));
  CHECK_THAT(refusal({"advise", program_file("whisper"), "--method", "other"}), says("has no method"));
}

TEST_CASE("a remedy's lines are printed whole, so that they can be copied", "[advice]") {
  const Json first = findings({program_file("cnn_portable")})[0];
  for (const char* format : {"table", "markdown"}) {
    const std::string text =
        inspect({"advise", program_file("cnn_portable"), "--format", format}, "", {.width = 40}).out;
    CHECK_THAT(
        text, says("\n\n    " + text_in(first["change"][0]) + "\n    " + text_in(first["change"][1]) + "\n"));
  }
}

TEST_CASE("the wait for a GPU is no finding, and its copies fit the ETRecord", "[advice]") {
  const std::string folder = data("advice/cuda_wait");
  const Result result = inspect({"advise", folder});
  CHECK_THAT(result.out, says("No known cause") && says("wait for the GPU"));
  CHECK(result.err.empty());
  CHECK(report({folder})["summary"][0]["split"]["(wait for the GPU)"] > 0.9);
  const Arguments einsum = {data("advice/cuda_einsum/run.etdp"), data("advice/cuda_einsum/model.etrecord")};
  CHECK(sum(report(einsum)["rows"], "macs") == 4 * 24 * 32 * (32 + 40));
}

}  // namespace etinspect::testing
