#include "testing/builders.h"

#include <fmt/format.h>

#include <array>
#include <sstream>

#include "base/text.h"
#include "etdump_generated.h"
#include "load/container/zip_archive.h"

namespace etinspect::testing {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

flatbuffers::Offset<wire::Event> build_event(Builder& builder, const Timed& timed) {
  const auto text = builder.CreateString(timed.name);
  const auto metadata = builder.CreateVector(reinterpret_cast<const std::uint8_t*>(timed.metadata.data()),
                                             timed.metadata.size());
  wire::TimedEventBuilder event(builder);
  event.add_start(timed.start);
  event.add_end(timed.end);
  event.add_chain(timed.instruction == kOutside ? -1 : 0);
  event.add_instruction(std::max(timed.instruction, 0));
  if (timed.naming == Naming::kName) event.add_name(text);
  if (timed.naming == Naming::kDelegateText) event.add_delegate_text(text);
  if (timed.naming == Naming::kDelegateNumber) event.add_delegate_number(std::stoi(timed.name));
  if (timed.naming != Naming::kName) event.add_metadata(metadata);
  return wire::CreateEvent(builder, event.Finish());
}

flatbuffers::Offset<wire::Event> build_event(Builder& builder, const Logged& logged) {
  std::vector<flatbuffers::Offset<wire::Tensor>> tensors;
  for (const auto& [layout, offset] : logged.tensors_and_offsets) {
    tensors.push_back(wire::CreateTensorDirect(builder,
                                               static_cast<std::int8_t>(info(layout.dtype).dump_code),
                                               &layout.sizes, &layout.strides, offset));
  }
  const auto value = tensors.empty() ? wire::CreateValue(builder, wire::ValueKind::Int, 0, 0,
                                                         wire::CreateBoxedInt(builder, logged.scalar))
                     : tensors.size() == 1
                         ? wire::CreateValue(builder, wire::ValueKind::Tensor, tensors.front())
                         : wire::CreateValue(builder, wire::ValueKind::TensorList, 0,
                                             wire::CreateTensorListDirect(builder, &tensors));
  const auto event = wire::CreateValueEventDirect(
      builder, logged.instruction == kOutside ? ~0ULL : 0, std::max(logged.instruction, 0), value, -1,
      logged.delegate_id.empty() ? nullptr : logged.delegate_id.c_str());
  return wire::CreateEvent(builder, 0, 0, event);
}

}  // namespace

std::string make_dump(const std::vector<MadeRun>& runs) {
  Builder builder;
  std::vector<flatbuffers::Offset<wire::Run>> built;
  for (const MadeRun& run : runs) {
    std::vector<flatbuffers::Offset<wire::Event>> events;
    events.reserve(run.events.size());
    for (const auto& event : run.events)
      events.push_back(std::visit([&](const auto& each) { return build_event(builder, each); }, event));
    built.push_back(wire::CreateRunDirect(builder, run.name.c_str(), run.bundled_input, nullptr, &events));
  }
  wire::FinishSizePrefixedDumpBuffer(builder, wire::CreateDumpDirect(builder, 0, &built));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

Timed delegate_event(std::string id, Ticks start, Ticks end, std::string metadata) {
  return {std::move(id), 0, start, end, std::move(metadata), Naming::kDelegateText};
}

MadeRun delegate_run(const std::vector<Timed>& inside) {
  MadeRun run{{inside.begin(), inside.end()}};
  run.events.emplace_back(Timed{"DELEGATE_CALL", 0, 1000, 11000});
  run.events.emplace_back(Timed{"Method::execute", kOutside, 900, 11100});
  return run;
}

MadeRun kernel_run(const std::vector<std::pair<std::string, Ticks>>& kernels) {
  MadeRun run;
  Ticks now = 105;
  InstructionId instruction = 0;
  for (const auto& [op, ticks] : kernels) {
    run.events.emplace_back(
        Timed{fmt::format("native_call_{}.out", op), instruction, now + 1, now + 1 + ticks});
    run.events.emplace_back(Timed{"OPERATOR_CALL", instruction++, now, now + ticks + 2});
    now += ticks + 2;
  }
  run.events.emplace_back(Timed{"Method::execute", kOutside, 100, now + 5});
  return run;
}

std::string make_zip(const Entries& entries, ZipWriter::Entry kind) {
  std::ostringstream out;
  ZipWriter zip(out);
  for (const auto& [name, content] : entries) {
    zip.begin_entry(name, kind);
    zip.write(content);
  }
  zip.finish();
  return out.str();
}

Entries entries_of_zip(const Bytes& zip) {
  const ZipArchive archive(zip);
  Entries entries;
  for (const std::string& name : archive.names()) entries.emplace_back(name, archive.read(name).view());
  return entries;
}

std::string make_graph(const std::vector<MadeNode>& nodes) {
  const auto tensor = [](std::size_t number) {
    return fmt::format(R"({{"as_tensor":{{"name":"{}"}}}})", number == 0 ? "x" : fmt::format("n{}", number));
  };
  std::vector<std::string> listed;
  std::vector<std::string> types = {R"("x":{"dtype":7,"sizes":[{"as_int":2}]})"};
  for (std::size_t number = 1; number <= nodes.size(); ++number) {
    const MadeNode& node = nodes[number - 1];
    std::vector<std::string> inputs;
    for (const int input : node.inputs.value_or(std::vector{static_cast<int>(number) - 1}))
      inputs.push_back(fmt::format(R"({{"name":"self","arg":{}}})", tensor(input)));
    listed.push_back(fmt::format(
        R"({{"name":"n{0}","target":"executorch.exir.dialects.edge.ops.{1}","inputs":[{2}],"outputs":[{3}],"metadata":{{"debug_handle":"{0}",)"
        R"("stack_trace":"File \"model.py\", line {0}, in forward\n    step","from_node":"[{{\"name\": \"o{0}\"}}]",)"
        R"("nn_module_stack":"L__self__,,Net;L__self__{4},{4},Layer"}}}})",
        number, node.op, join(inputs, ","), tensor(number), node.module));
    types.push_back(fmt::format(R"("n{}":{{"dtype":7,"sizes":[{{"as_int":2}}]}})", number));
  }
  return fmt::format(
      R"({{"graph_module":{{"graph":{{"inputs":[{}],"outputs":[{}],"nodes":[{}],"tensor_values":{{{}}}}}}},"schema_version":{{"major":5}}}})",
      tensor(0), tensor(nodes.size()), join(listed, ","), join(types, ","));
}

std::string make_record(const std::vector<MadeNode>& nodes, const std::string& handles,
                        const std::string& delegates) {
  return make_zip({{"ETRECORD_V0", ""},
                   {"edge_dialect_exported_program/forward", make_graph(nodes)},
                   {"debug_handle_map", fmt::format(R"({{"forward":{}}})", handles)},
                   {"delegate_map", fmt::format(R"({{"forward":{}}})", delegates)}});
}

std::string make_delegated_record(const std::vector<MadeNode>& nodes, const std::string& backend,
                                  const std::string& delegate_map) {
  std::vector<std::string> handles;
  while (handles.size() < nodes.size()) handles.push_back(std::to_string(handles.size() + 1));
  return make_record(nodes, fmt::format(R"({{"0":[{}]}})", join(handles, ",")),
                     fmt::format(R"({{"0":{{"name":"{}","delegate_map":{}}}}})", backend, delegate_map));
}

MadeMethods make_methods(int methods, int kernels) {
  constexpr std::array kOps = {"relu", "tanh", "sigmoid", "exp", "log", "sin", "cos"};
  Entries entries = {{"ETRECORD_V0", ""}};
  std::vector<std::string> handle_maps;
  std::vector<std::string> delegate_maps;
  std::vector<MadeRun> runs;
  for (int method = 0; method < methods; ++method) {
    std::vector<MadeNode> graph(kernels);
    std::vector<std::pair<std::string, Ticks>> timed(kernels);
    std::vector<std::string> handles;
    for (std::size_t i = kernels, rest = method; i-- > 0; rest /= kOps.size()) {
      timed[i] = {kOps.at(rest % kOps.size()), 1000};
      graph[i] = {fmt::format("aten.{}.default", timed[i].first), fmt::format("layers.{}", i)};
      handles.push_back(fmt::format(R"("{}":{})", i, i + 1));
    }
    entries.emplace_back(fmt::format("edge_dialect_exported_program/m{}", method), make_graph(graph));
    handle_maps.push_back(fmt::format(R"("m{}":{{{}}})", method, join(handles, ",")));
    delegate_maps.push_back(fmt::format(R"("m{}":{{}})", method));
    runs.push_back(kernel_run(timed));
  }
  entries.emplace_back("debug_handle_map", "{" + join(handle_maps, ",") + "}");
  entries.emplace_back("delegate_map", "{" + join(delegate_maps, ",") + "}");
  return {make_zip(entries), std::move(runs)};
}

std::string encode_base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

std::string console_log(const std::string& dump, const std::string& preamble) {
  return fmt::format(
      "{}#[RUN THIS]\necho \"{}\" | base64 -d >etdump.bin\npython3 -m devtools.inspector.inspector_cli "
      "--etdump_path etdump.bin --source_time_scale cycles --target_time_scale cycles\n#[END]\n",
      preamble, encode_base64(dump));
}

}  // namespace etinspect::testing
