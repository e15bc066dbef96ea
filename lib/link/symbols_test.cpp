#include "link/symbols.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "testing/programs.h"

namespace etinspect::testing {
namespace {

/// The folders of testdata/ that hold a program and its ETRecord.
std::vector<std::filesystem::path> described_programs() {
  std::vector<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data(""))) {
    const std::filesystem::path folder = entry.path().parent_path();
    if (entry.path().filename() == "model.pte" && exists(folder / "model.etrecord"))
      folders.push_back(folder);
  }
  std::ranges::sort(folders);
  return folders;
}

Json node_names(const Location& location) {
  Json names = Json::array();
  for (const Node* node : location.nodes) names.push_back(node->name);
  return names;
}

Json module_of(const Location& location) { return location.module ? Json(*location.module) : Json(); }

}  // namespace

TEST_CASE("every command names an instruction alike, on every fixture", "[link]") {
  std::size_t events = 0;
  std::size_t tensors = 0;
  for (const std::filesystem::path& folder : described_programs()) {
    INFO(folder.string());
    const Arguments files = {(folder / "model.pte").string(), (folder / "model.etrecord").string()};
    const Program program = load_program("pte", Bytes::of_file(files[0]));
    const EtRecord record = load_record("record", Bytes::of_file(files[1]), "");
    Symbols symbols(&record, &program);
    const auto located = [&](const Json& row) -> const Location& {
      return symbols.of_instruction(row["method"].get<std::string>(),
                                    row["instruction"].get<InstructionId>());
    };

    const Json memory = report(Arguments{"memory", "--by", "tensor"} + files);
    for (const Json& plan : memory["plans"]) {
      CHECK(plan["peak_module"] ==
            module_of(located({{"method", plan["method"]}, {"instruction", plan["peak_instruction"]}})));
    }
    for (const Json& tensor : memory["rows"]) {
      if (tensor["role"] != "activation") continue;
      const Location& writer = located({{"method", tensor["method"]}, {"instruction", tensor["first"]}});
      if (!writer.backend) CHECK(tensor["module"] == module_of(writer));
      if (writer.backend && writer.module)
        CHECK(is_within(tensor["module"].get<std::string>(), *writer.module));
      ++tensors;
    }

    const Json graph = report(Arguments{"graph"} + files);
    for (const Json& node : graph["rows"]) {
      for (const Json& instruction : node["instructions"]) {
        const Json names = node_names(located({{"method", node["method"]}, {"instruction", instruction}}));
        CHECK(std::ranges::count(names, node["name"]) > 0);
      }
    }

    for (const char* name : {"run.etdp", "run.etdp.gz"}) {
      if (!exists(folder / name)) continue;
      const Json profile = report(Arguments{(folder / name).string()} + files);
      for (const Json& row : profile["rows"]) {
        if (row["method"].is_null() || (row["kind"] != "kernel" && row["kind"] != "delegate")) continue;
        INFO(row["instruction"]);
        CHECK((row["nodes"].empty() ? Json::array() : column(row["nodes"], "name")) ==
              node_names(located(row)));
        CHECK(row["module"] == module_of(located(row)));
        CHECK(row["link"] == name_of(located(row).link));
        ++events;
      }
    }
  }
  CHECK(events > 200);
  CHECK(tensors > 200);
}

TEST_CASE("an instruction is named from whichever files there are, with no run", "[link]") {
  const Program program = program_of("cnn_portable");
  const EtRecord record = record_of_program("cnn_portable");
  const auto& instructions = program.find("forward")->plan.instructions;
  const InstructionId id = std::ranges::find(instructions, "aten.convolution.out", [](const auto& entry) {
                             return entry.second.op;
                           })->first;

  Symbols both(&record, &program);
  const Location& full = both.of_instruction("forward", id);
  CHECK(full.op == "aten.convolution.default");
  CHECK(full.link == Link::kExact);
  CHECK(full.source != nullptr);

  Symbols record_alone(&record, nullptr);
  CHECK(record_alone.of_instruction("forward", id).nodes == full.nodes);

  Symbols program_alone(nullptr, &program);
  const Location& bare = program_alone.of_instruction("forward", id);
  CHECK(bare.op == "aten.convolution.out");
  CHECK(bare.type->shape == full.type->shape);
  CHECK_FALSE(bare.is_linked());

  CHECK_FALSE(both.of_instruction("other", id).op);
  CHECK_FALSE(both.of_instruction("forward", 100'000).op);
  CHECK_FALSE(Symbols(nullptr, nullptr).of_value("forward", 0, 0).op);
}

TEST_CASE("the program locates both arms of a branch, whichever of them ran", "[link]") {
  const Program program = program_of("branch_state");
  const EtRecord record = record_of_program("branch_state");
  Symbols symbols(&record, &program);
  std::set<SubgraphId> subgraphs;
  for (const auto& [id, instruction] : program.find("forward")->plan.instructions) {
    for (const Node* node : symbols.of_instruction("forward", id).nodes) subgraphs.insert(node->subgraph);
  }
  CHECK(subgraphs.size() == record.methods.front().graph.subgraphs.size());
  CHECK(subgraphs.size() > 2);
}

}  // namespace etinspect::testing
