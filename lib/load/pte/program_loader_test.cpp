#include "base/error.h"
#include "testing/made_program.h"
#include "testing/programs.h"

namespace etinspect {
namespace {

using namespace testing;

Program program_in(const std::string& bytes) { return load_program("model.pte", Bytes(bytes)); }

std::string_view storage_of(const Program& program, const TensorSlot& tensor) {
  if (!tensor.weight) return tensor.place ? "planned" : "unplanned";
  if (!program.weights[*tensor.weight].offset) return "external";
  return tensor.place ? "state" : "constant";
}

TEST_CASE("instructions and values are those that ExecuTorch's deserialiser reads", "[load]") {
  for_each_true_method([](const Program& program, const ProgramMethod& method, const Json& truth) {
    CHECK(method.name == truth["name"]);
    CHECK(Json(method.inputs) == truth["inputs"]);
    CHECK(Json(method.outputs) == truth["outputs"]);
    CHECK(Json(method.buffers) == truth["planned_memory"]["buffers"]);
    CHECK(method.is_constant() == !truth["constant_result"].is_null());
    REQUIRE(method.plan.instructions.size() == truth["instructions"].size());
    for (const auto& [id, instruction] : method.plan.instructions) {
      const Json& expected = truth["instructions"][static_cast<std::size_t>(id)];
      CHECK(instruction.backend.value_or(instruction.kernel) == text_in(expected["name"]));
      CHECK(Json(instruction.arguments) == expected["args"]);
      if (expected["kind"] == "jump") CHECK(instruction.destination == expected["jump_to"]);
    }
    REQUIRE(method.plan.values.size() == truth["values"].size());
    for (SlotId id = 0; id < method.plan.values.size(); ++id) {
      const Json& expected = truth["values"][id];
      const TensorSlot* tensor = method.plan.tensor(id);
      REQUIRE((tensor != nullptr) == (expected["type"] == "Tensor"));
      if (tensor == nullptr) continue;
      CHECK(info(tensor->type.dtype).name == text_in(expected["dtype"]));
      CHECK(tensor->bytes == expected["bytes"]);
      CHECK(tensor->is_dynamic == (expected["dynamism"] != "static"));
      CHECK(storage_of(program, *tensor) == text_in(expected["storage"]));
    }
  });
}

TEST_CASE("XNNPACK's nodes are those that flatc reads", "[load]") {
  std::size_t nodes = 0;
  for_each_true_method([&](const Program&, const ProgramMethod& method, const Json& truth) {
    for (const auto& [id, instruction] : method.plan.instructions) {
      if (!instruction.is_delegate()) continue;
      const Json& delegate =
          truth["delegates"]
               [truth["instructions"][static_cast<std::size_t>(id)]["delegate"].get<std::size_t>()];
      CHECK(instruction.delegate->blob.size() == delegate["bytes"]);
      const XnnGraph graph = instruction.delegate->xnnpack.value_or(XnnGraph());
      REQUIRE(graph.nodes.size() == delegate["xnnpack"]["nodes"].size());
      for (std::size_t i = 0; i < graph.nodes.size(); ++i, ++nodes) {
        const Json& expected = delegate["xnnpack"]["nodes"][i];
        CHECK(graph.nodes[i].type == text_in(expected["type"]));
        CHECK(graph.nodes[i].handle.value_or(65535) == expected["debug_handle"]);
        CHECK(Json(graph.nodes[i].inputs) == expected["inputs"]);
        CHECK(Json(graph.nodes[i].outputs) == expected["outputs"]);
      }
    }
  });
  CHECK(nodes > 400);
}

TEST_CASE("a bundle gives the program in it", "[load]") {
  const std::string pte = content_of(program_file("cnn_portable"));
  const Program bundled = program_in(content_of(program_file("cnn_portable", "model.bpte")));
  CHECK(bundled.file.view().substr(bundled.pte.offset, bundled.pte.bytes) == pte);
  CHECK(bundled.weights.front().offset ==
        program_in(pte).weights.front().offset.value_or(0) + bundled.pte.offset);
}

TEST_CASE("a program that is cut at any length is refused", "[load]") {
  for (const char* name : {"branch_state", "external"}) {
    const std::string whole = content_of(program_file(name));
    for (std::size_t size = 0; size < whole.size(); ++size)
      CHECK_THROWS_WITH(program_in(whole.substr(0, size)), says(size < 8 ? "model.pte: " : "truncated"));
  }
  const std::string bundle = content_of(program_file("cnn_portable", "model.bpte"));
  for (std::size_t size = 8; size + 64 < bundle.size(); size += 61)
    CHECK_THROWS_WITH(program_in(bundle.substr(0, size)), says("truncated"));
}

TEST_CASE("a change to any one byte is read or refused", "[load]") {
  for (const char* name : {"branch_state", "external"}) {
    const std::string whole = content_of(program_file(name));
    std::size_t refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string changed = whole;
      changed[at] = static_cast<char>(~changed[at]);
      try {
        program_in(changed);
      } catch (const Error&) {
        ++refused;
      }
    }
    CHECK(refused > whole.size() / 4);
  }
}

TEST_CASE("other files are named for what they are", "[load]") {
  CHECK_THROWS_WITH(program_in(content_of(program_file("external", "run.etdp"))), says("is an ETDump"));
  CHECK_THROWS_WITH(program_in(std::string(4, '\0') + "FT01FH01"), says("external weights (.ptd)"));
  CHECK_THROWS_WITH(program_in(replaced(content_of(program_file("external")), "ET12", "ET13")),
                    says("format ET13"));
}

TEST_CASE("newer values, instructions and dtypes are accepted", "[load]") {
  const Program program =
      program_in(make_program({.layers = 2, .weight_bytes = 64, .is_from_the_future = true}).bytes());
  const Plan& plan = program.methods.front().plan;
  CHECK(plan.instructions.rbegin()->second.kind == InstructionKind::kUnknown);
  CHECK(std::holds_alternative<std::monostate>(plan.values.back()));
  CHECK(program.weights.front().dtype == "unknown");
  CHECK(program.weights.front().bytes == 64);
}

TEST_CASE("a newer blob stays opaque, and a damaged one is refused", "[load]") {
  const std::string whole = content_of(program_file("cnn_xnnpack"));
  CHECK_FALSE(program_in(replaced(whole, "XN01", "XN02")).delegates.front()->xnnpack);
  std::string damaged = whole;
  damaged[whole.find("XN01") - 2] = '\x7f';
  CHECK_THROWS_WITH(program_in(damaged), says("the XnnpackBackend blob at byte"));
}

TEST_CASE("tables that share data beyond the limit are refused", "[load]") {
  CHECK_THROWS_WITH(program_in(make_program({.layers = 2000, .kernel = std::string(20'000, 'k')}).bytes()),
                    says("beyond the limit of 16 times"));
}

}  // namespace

}  // namespace etinspect
