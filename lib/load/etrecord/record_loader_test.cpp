#include "load/etrecord/record_loader.h"

#include "load/etrecord/node_metadata.h"
#include "load/etrecord/size_bounds.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("a record reads the same stored, deflated and as Zip64", "[load]") {
  const Entries entries = entries_of_zip(Bytes::of_file(data("mlp/model.etrecord")));
  const Json expected = report({"graph", data("mlp/model.etrecord")})["rows"];
  CHECK(report({"graph", scratch(make_zip(entries, {.deflated = true}))})["rows"] == expected);
  CHECK(report({"graph", scratch(make_zip(entries, {.zip64 = true}))})["rows"] == expected);
}

TEST_CASE("sizes and offsets are taken from the Zip64 field", "[load]") {
  std::string zip = make_zip({{"entry", "content"}}, {.deflated = true});
  const std::size_t record = zip.find("PK\1\2");
  const std::size_t end = zip.find("PK\5\6");
  std::string field("\1\0\x18\0", 4);
  for (const std::size_t at : {24, 20, 42}) {
    field += zip.substr(record + at, 4) + std::string(4, '\0');
    zip.replace(record + at, 4, 4, '\xff');
  }
  zip[record + 30] = static_cast<char>(field.size());
  zip[end + 12] = static_cast<char>(end - record + field.size());
  CHECK(entries_of_zip(Bytes(zip.insert(end, field))) == Entries{{"entry", "content"}});
}

TEST_CASE("weights are never read, and a damaged graph is noticed", "[load]") {
  std::string record = content_of(data("mlp/model.etrecord"));
  record[record.find("forward_state_dict") + 5000] ^= 1;
  CHECK(load_record("r", Bytes(record)).methods.at(0).graph.nodes.size() == 8);
  record[record.find("fc1.weight")] = 'x';
  CHECK_THROWS_WITH(load_record("r", Bytes(record)), says("checksum"));
}

TEST_CASE("unions with every key, and bare infinities, are read", "[load]") {
  const std::string record = changed_record("mlp", [](const std::string& entry, std::string& text) {
    if (!entry.ends_with("/forward")) return;
    text = replaced(text, R"({"as_int": )", R"({"as_expr": null, "as_int": )");
    text = replaced(text, R"({"as_tensor": {)",
                    R"({"as_none": null, "as_graph": null, "as_tensors": null, "as_tensor": {)");
    text = replaced(text, "1e-05", "-Infinity");
  });
  CHECK(report({"graph", record})["rows"] == report({"graph", data("mlp/model.etrecord")})["rows"]);
}

TEST_CASE("a node keeps its scalar arguments and its author's operator", "[load]") {
  for (const std::string name : {"cnn_xnnpack", "v0_4_cnn_xnnpack"}) {
    const EtRecord record = load_record(name, Bytes::of_file(data(name + "/model.etrecord")));
    const Node& convolution = record.methods.at(0).graph.nodes.at(0);
    CHECK(convolution.op == "aten.convolution.default");
    CHECK(convolution.original_op == "conv2d");
    CHECK(std::ranges::equal(convolution.scalar("padding"), std::array{1.0, 1.0}));
    CHECK(std::ranges::equal(convolution.scalar("groups"), std::array{1.0}));
    CHECK(convolution.scalar("weight").empty());
  }
  CHECK(original_op("<built-in function linear>", "") == "linear");
  CHECK(original_op("<function silu at 0x7face2954400>", "") == "silu");
}

TEST_CASE("a symbolic size keeps its text", "[load]") {
  CHECK(only(report({"graph", data("dynamic/model.etrecord")})["rows"],
             {{"name", "aten_relu_default"}})["shape"] == Json{"s77", 64});
}

TEST_CASE("a symbolic size has a bound if it only grows with its symbols", "[load]") {
  const SymbolBounds symbols = {{"s0", 10}, {"s1", 3}, {"u0", std::numeric_limits<std::int64_t>::max() - 1}};
  CHECK(bounds_of({2, "s0", "4*s0*s1 + s1 - 1"}, symbols) == Sizes{2, 10, 122});
  for (const char* size : {"s2", "u0", "20 - s0", "s0**2", "(s0//2)", "-s0 + 20"})
    CHECK(bounds_of({2, size}, symbols).empty());
}

TEST_CASE("a line that only hands over gives way to one that says more", "[load]") {
  const std::string caller = "File \"app.py\", line 3, in forward\n y = self.net(x)\n";
  const std::string net = "File \"net.py\", line 5, in forward\n return self._forward_impl(x)\n";
  const std::string layer = "File \"/torch/nn/linear.py\", line 9, in forward\n return F.linear(x)\n";
  CHECK(parse_stack_trace(caller + net + layer).source->line == 5);
  CHECK(parse_stack_trace(caller + net + layer).better_source->line == 3);
  CHECK(parse_stack_trace(net + layer).better_source->line == 9);
  CHECK_FALSE(parse_stack_trace(net).better_source);
  CHECK_FALSE(parse_stack_trace(caller + layer).better_source);
}

TEST_CASE("the wrong partition handles of release 0.3 are not used", "[load]") {
  const std::string record = changed_record("v0_4_cnn_xnnpack", [](const std::string&, std::string& text) {
    text = replaced(text, R"("major": 5)", R"("major": -1)");
  });
  const Json document = report({data("v0_4_cnn_xnnpack/run.etdp"), "--etrecord", record});
  CHECK(warns(document, "old-record"));
  CHECK(column(where(document["rows"], {{"kind", "delegate"}}), "link") == Json{"none", "none", "none"});
  CHECK(only(document["rows"], {{"name", "native_call_mean.out"}})["op"] == "aten.mean.dim");
}

TEST_CASE("another saved graph can be chosen, and a transformed one is when it has the handles", "[load]") {
  Entries entries = entries_of_zip(Bytes(make_record({{"aten.relu.default", "a"}}, R"({"0":1,"1":2})")));
  entries.emplace_back("edge_after_transform/forward",
                       make_graph({{"aten.relu.default", "a"}, {"aten.tanh.default", "b"}}));
  entries.emplace_back("mine/forward", make_graph({{"aten.relu.default", "c"}}));
  const std::string record = scratch(make_zip(entries));
  CHECK(column(report({"graph", record})["rows"], "module") == Json{"a", "b"});
  CHECK(column(report({"graph", record, "--graph", "mine"})["rows"], "module") == Json{"c"});
  CHECK_THAT(refusal({"graph", record, "--graph", "yours"}), says("mine/forward"));
}

TEST_CASE("an unusable record is refused with the cause", "[load]") {
  CHECK_THAT(refusal({"graph", scratch(make_zip({{"ETRECORD_V0", ""}}))}), says("no edge graph"));
  CHECK_THAT(refusal({"graph", data("cnn/eager.npz")}), says("NumPy"));
  CHECK_THAT(refusal({"graph", data("mlp/run.etdp")}), says("is an ETDump"));
  CHECK_THAT(refusal({"graph", scratch(content_of(data("mlp/model.etrecord")).substr(0, 9999))}),
             says("truncated"));
  const std::string deep = changed_record("mlp", [](const std::string& entry, std::string& text) {
    text = entry.ends_with("/forward") ? std::string(9999, '[') : text;
  });
  CHECK_THAT(refusal({"graph", deep}), says("limit of 200 levels"));
}

TEST_CASE("the source is the innermost frame outside torch", "[load]") {
  const StackTrace trace = parse_stack_trace(
      "  File \"/home/me/torch/net.py\", line 7, in forward\n    y = f(x)\n        ^^^^\n"
      "  File \"<eval_with_key>.1\", line 2, in forward\n    z\n"
      "  File \"C:\\py\\site-packages\\torch\\nn\\linear.py\", line 9, in forward\n    return x\n");
  REQUIRE(trace.frames.size() == 3);
  CHECK(trace.source->line == 7);
  CHECK(trace.source->text == "y = f(x)");
}

TEST_CASE("module paths may hold the separators, or be Python source", "[load]") {
  CHECK(parse_module_stack("L__self__,,Net;L__self__a,b,a,b,Leaf").back().path == "a,b");
  CHECK(parse_module_stack("L__self__,,Net;L__self__a;b,a;b,Leaf").back().path == "a;b");
  CHECK(parse_module_stack("key,getattr(L['self'].blocks, '0').conv,Conv2d").back().path == "blocks.0.conv");
  CHECK(parse_module_stack("key,_export_root.left,Linear").back().path == "left");
}

}  // namespace etinspect::testing
