#include "load/pte/weight_file.h"

#include <filesystem>
#include <fstream>

#include "load/pte/program_loader.h"
#include "program/file_parts.h"
#include "testing/programs.h"
#include "weight_file_generated.h"

namespace etinspect::testing {
namespace {

std::string external_file(const std::string& name) { return data("external_weights/" + name); }

Program program_with_external_weights() {
  return load_program("model.pte", Bytes::of_file(external_file("model.pte")));
}

WeightFile weight_file_at(const std::string& name) {
  return load_weight_file(name, Bytes::of_file(external_file(name)));
}

}  // namespace

TEST_CASE("a .ptd fits the program that the runtime loads with it", "[load]") {
  Program program = program_with_external_weights();
  CHECK(total_bytes(program) == 5584 + external_bytes(program));
  CHECK(add_named_weight_files(program, {weight_file_at("model.ptd"), weight_file_at("model.ptd")}).empty());
  CHECK(total_bytes(program) == 5584 + 3092);

  Program other = program_with_external_weights();
  CHECK_THAT(add_named_weight_files(other, {weight_file_at("other.ptd")}).at(0), says("other.ptd"));
}

TEST_CASE("a .ptd with the right keys must have the right shapes and lengths too", "[load]") {
  const auto problem_after = [](const auto& change) {
    Program program = load_program("model.pte", Bytes::of_file(program_file("external")));
    WeightFile file = load_weight_file("model.ptd", Bytes::of_file(data("external_weights/of_external.ptd")));
    for (auto& [key, entry] : file.entries) change(entry);
    const std::vector<std::string> problems = add_named_weight_files(program, {file});
    CHECK(program.weight_files.size() == (problems.empty() ? 1 : 0));
    return join(problems, "\n");
  };
  CHECK(problem_after([](WeightFile::Entry&) {}).empty());
  CHECK_THAT(problem_after([](WeightFile::Entry& entry) { entry.shape.push_back(7); }),
             says(",7], not float32["));
  CHECK_THAT(problem_after([](WeightFile::Entry& entry) { entry.bytes = 1; }), says("has 1 byte, not"));
}

TEST_CASE("a .ptd in the layout of release 0.6 is read", "[load]") {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector<std::int32_t> sizes = {2, 3};
  const std::vector tensors = {wire::ptd::CreateOldTensorDirect(builder, "weight", 6, &sizes, 0, 8)};
  const std::vector segments = {wire::ptd::CreateSegment(builder, 0, 32)};
  builder.Finish(wire::ptd::CreateOldIndexDirect(builder, 0, &tensors, &segments), "FT01");
  const std::string tables(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  const auto bytes_of_number = [](auto number) {
    return std::string(reinterpret_cast<const char*>(&number), sizeof number);
  };
  std::string file =
      bytes_of_number(load_unaligned<std::uint32_t>(tables.data()) + 40U) + "FT01FH01" + bytes_of_number(40U);
  for (const std::uint64_t field : std::vector<std::uint64_t>{48, tables.size() - 8, tables.size() + 40, 32})
    file += bytes_of_number(field);
  const WeightFile::Entry entry =
      load_weight_file("old", Bytes(file + tables.substr(8) + std::string(32, '\1'))).entries.at("weight");
  CHECK((entry.bytes == 24 && entry.shape == Sizes{2, 3} && info(*entry.dtype).name == "float32"));
}

TEST_CASE("a .ptd that is cut short is refused at every length", "[load]") {
  const Bytes whole = Bytes::of_file(external_file("model.ptd"));
  for (std::size_t length = 8; length < whole.size(); ++length)
    REQUIRE_THROWS_WITH(load_weight_file("cut", whole.slice(0, length)), says("cut: truncated"));
}

TEST_CASE("a .ptd is found beside its program, or taken from the operands", "[cli]") {
  const std::string program = scratch("") + ".d/model.pte";
  const std::filesystem::path folder = std::filesystem::path(program).parent_path();
  std::filesystem::create_directory(folder);
  const auto put = [&](const std::string& name, const std::string& from) {
    std::ofstream(folder / name, std::ios::binary) << content_of(external_file(from));
  };
  put("model.pte", "model.pte");
  CHECK(report({"size", program})["warnings"].empty());
  CHECK(report({"size", external_file("model.ptd"), program})["total_bytes"] == 5584 + 3092);
  CHECK(warns(report({"program", program, external_file("other.ptd")}), "data-mismatch"));
  put("model.ptd", "other.ptd");
  CHECK(warns(report({"program", program}), "data-mismatch"));
  CHECK_THAT(
      refusal({"check", program, "--budget", scratch(R"({"rules": [{"size": "total", "max": "1 MB"}]})")}),
      says("[data-mismatch]"));
  CHECK_THAT(refusal({"diff", external_file("model.pte"), program, "--fail-above", "5%"}),
             says("[data-mismatch]"));
  std::filesystem::remove(folder / "model.ptd");
  put("weights.bin", "model.ptd");
  CHECK(report({"program", program, "--strict"})["total_bytes"] == 5584 + 3092);
  CHECK_THAT(refusal({external_file("model.ptd")}), says("add the .pte"));
}

}  // namespace etinspect::testing
