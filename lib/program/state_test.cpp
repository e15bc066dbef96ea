#include "program/state.h"

#include "numerics/dataflow.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

std::string state_file(const std::string& name) { return data("state/" + name); }

/// Empty if the report has no such note. Notes never trip --strict.
std::string state_note(const Arguments& arguments, std::string_view code) {
  const Json document = report(arguments + Arguments{"--strict"});
  for (const Json& each : document["notes"]) {
    if (each["code"] == code) return each["message"];
  }
  return {};
}

std::string uninitialized_in(const std::string& build) {
  return state_note({"program", state_file(build + ".pte"), state_file("model.etrecord")},
                    "uninitialized-state");
}

}  // namespace

TEST_CASE("state without a first value is named, among buffers of the same type", "[program]") {
  // `stored` was exported with these two patterns.
  CHECK_THAT(uninitialized_in("lost"),
             says("buffers left.peak, right.peak, so") &&
                 says(R"(InitializedMutableBufferPass(["left_peak", "right_peak"]))"));
  CHECK_THAT(uninitialized_in("half"), says("buffer right.peak, so"));
  CHECK(uninitialized_in("stored").empty());
  CHECK_THAT(state_note({"program", state_file("half.pte")}, "uninitialized-state"),
             says("buffer float32[2,4] in forward"));
  CHECK_THAT(inspect({"program", state_file("half.pte")}).out, says("InitializedMutableBufferPass"));
}

TEST_CASE("a KV cache needs no first value, and neither does a model without state", "[program]") {
  for (const char* name : {"llama_8da4w", "whisper", "transformer_xnnpack", "cnn_portable", "convnext"})
    CHECK(uninitialized_buffers(program_of(name), nullptr).empty());
}

TEST_CASE("a buffer that the method writes is no constant of its graph", "[program]") {
  const EtRecord record = load_record("record", Bytes::of_file(state_file("model.etrecord")), "");
  const Graph& graph = record.methods.at(0).graph;
  std::vector<std::string> state;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    if (is_state(graph, id)) state.push_back(graph.values[id].name);
  }
  CHECK(state == std::vector<std::string>{"b_left_peak", "b_right_peak"});
  CHECK(graph.user_inputs.size() == 1);
}

TEST_CASE("what a scan carries from step to step is no state", "[program]") {
  const std::string scan = program_file("small", "scan.pte");
  CHECK(state_note({"program", scan}, "uninitialized-state").empty());
  CHECK_THAT(inspect({"memory", scan}).out, !says("state"));
}

TEST_CASE("a comparison points to state without a first value", "[program]") {
  const auto note_of = [](const std::string& build, const std::string& other) {
    return state_note({"compare", state_file(build + ".etdp"), state_file(build + ".pte"),
                       state_file("model.etrecord"), "--debug-buffer", state_file(build + ".bin"),
                       "--against", state_file(other + ".etdp"), "--against-etrecord",
                       state_file("model.etrecord"), "--against-debug-buffer", state_file(other + ".bin")},
                      "uninitialized-state");
  };
  CHECK_THAT(note_of("lost", "stored"), says("left.peak"));
  CHECK(note_of("stored", "lost").empty());
}

TEST_CASE("methods that share state are named, a reader too", "[program]") {
  CHECK_THAT(state_note({"memory", state_file("shared.pte")}, "shared-state"),
             says("methods add, read were"));
  CHECK_THAT(state_note({"memory", state_file("shared.pte"), "--method", "add"}, "shared-state"),
             says("methods add, read were"));
  CHECK(state_note({"memory", state_file("apart.pte")}, "shared-state").empty());
  CHECK(state_note({"memory", program_file("two_methods")}, "shared-state").empty());
}

}  // namespace etinspect::testing
