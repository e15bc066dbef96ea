#include "load/container/c_array.h"

#include <fmt/format.h>

#include "load/container/file_role.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

template <typename Spell>
std::string elements_of(std::string_view bytes, Spell spell) {
  std::string text;
  for (const char byte : bytes) text += spell(static_cast<unsigned char>(byte));
  return text;
}

std::string hex_elements_of(std::string_view bytes) {
  return elements_of(bytes, [](unsigned char byte) { return fmt::format("0x{:02x}, ", byte); });
}

}  // namespace

TEST_CASE("a program is read from a C array, however that is spelled", "[load]") {
  const std::string program = content_of(program_file("external"));
  const std::string hex = hex_elements_of(program);
  for (const std::string& source :
       {"__attribute__((section(\"model\"), aligned(16))) char model_pte[] = {\n" + hex + "};\n",
        "\xEF\xBB\xBF/* {1} */\r\nnamespace net {\r\nconst int shape[4] = {1, 3};\r\nuint8_t net[3520] = { "
        "// data\r\n" +
            hex + "\r\n};\r\n}\r\n",
        "char net[] {" +
            elements_of(program,
                        [](unsigned char byte) {
                          return fmt::format("{} /* , */,\n",
                                             static_cast<int>(static_cast<signed char>(byte)));
                        }) +
            "};",
        "char net[] = {" +
            elements_of(program, [](unsigned char byte) { return fmt::format("(char)0{:o}U,", byte); }) +
            "};",
        hex}) {
    INFO(source.substr(0, 120));
    CHECK(role_of(Bytes(source)) == FileRole::kProgram);
    CHECK((unwrap_binary(Bytes(source)).view() == program));
  }
  CHECK(report({"size", scratch("char net[] = {" + hex + "};")})["file_bytes"] == program.size());
  CHECK(role_of(Bytes("int table[] = {" + hex_elements_of("no program at all") + "};")) ==
        FileRole::kUnknown);
}

TEST_CASE("a C array that is cut at any length, damaged or not alone is refused", "[load]") {
  const std::string elements = hex_elements_of(content_of(program_file("external")).substr(0, 40));
  const std::string source = "char net[] = {\n" + elements + "};";
  const std::size_t identifier_end = source.find("0x32") + 4;
  for (std::size_t length = 0; length < source.size() - 1; ++length) {
    const Bytes cut(source.substr(0, length));
    if (length < identifier_end) {
      CHECK(unwrap_binary(cut).view() == cut.view());
    } else {
      CHECK_THROWS_WITH(unwrap_binary(cut), says("truncated"));
    }
  }
  CHECK_THROWS_WITH(unwrap_binary(Bytes(replaced(source, "[]", "[41]"))), says("40 bytes of the 41"));
  CHECK_THROWS_WITH(unwrap_binary(Bytes(replaced(source, "};", "0x100};"))), says("line 2: '0x100"));
  CHECK_THROWS_WITH(unwrap_binary(Bytes(source + source)), says("more than one"));
}

}  // namespace etinspect::testing
