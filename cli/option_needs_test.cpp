#include <fmt/format.h>
#include <map>

#include "cli/command.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// A small dump with two inferences that differ, so that choosing among them shows.
std::string two_speeds_dump() {
  return scratch(
      make_dump({kernel_run({{"relu", 9000}, {"add", 2000}}), kernel_run({{"relu", 1000}, {"add", 3000}}),
                 kernel_run({{"relu", 1500}, {"add", 3100}})}));
}

std::string runner_line(int prompt_tokens, int end_ms) {
  return fmt::format(R"(PyTorchObserver {{"prompt_tokens":{},"generated_tokens":9,"inference_start_ms":10,)"
                     R"("prompt_eval_end_ms":50,"first_token_ms":51,"inference_end_ms":{}}}{})",
                     prompt_tokens, end_ms, "\n");
}

/// For each command, one command line for each kind of input that it takes. Keep the inputs small.
std::multimap<std::string, Arguments> walked_inputs() {
  const std::string dump = two_speeds_dump();
  const std::string program = data("mlp/model.pte");
  const std::string record =
      scratch(make_record({{"aten.relu.default", "a.0"}, {"aten.add.Tensor", "a.1"}}, R"({"0":1,"1":2})"));
  const auto budget = [](const std::string& rule) { return scratch(R"({"rules": [)" + rule + "]}"); };
  const Arguments values = {data("nan/debug.etdp"), "--debug-buffer", data("nan/debug.bin")};
  return {
      {"events", {dump}},
      {"advise", {dump}},
      {"runs", {dump}},
      {"load", {data("npu/run.etdp")}},
      {"tokens", {dump, "--phase", "auto"}},
      {"tokens", {scratch(runner_line(64, 200) + runner_line(8, 900))}},
      {"program", {program}},
      {"size", {program}},
      {"memory", {program}},
      {"memory", {data("mlp/allocations.etdp")}},
      {"graph", {record}},
      {"diff",
       {dump, scratch(make_dump(
                  {kernel_run({{"relu", 70}, {"add", 20}}), kernel_run({{"relu", 90}, {"add", 30}})}))}},
      {"diff", {program, scratch(content_of(program))}},
      {"trend",
       {dump, scratch(make_dump(
                  {kernel_run({{"relu", 70}, {"add", 20}}), kernel_run({{"relu", 90}, {"add", 30}})}))}},
      {"trend", {data("trend/history.ndjson")}},
      {"check", {dump, "--budget", budget(R"({"latency": "avg", "max": "1s"})")}},
      {"check", {program, "--budget", budget(R"({"size": "file", "max": "1MB"})")}},
      {"tensors", values},
      {"compare", values + Arguments{"--against", data("nan/debug.etdp"), "--against-debug-buffer",
                                     data("nan/debug.bin")}},
      {"compile",
       {scratch(R"([{"name":"a","ph":"B","ts":1},{"name":"b","ph":"B","ts":2},)"
                R"({"name":"b","ph":"E","ts":8},{"name":"a","ph":"E","ts":9}])")}},
  };
}

/// A value that changes the answer. A new option needs an entry only if the rules below do not give one.
std::string walked_value(const Option& option) {
  static const std::map<std::string_view, std::string> kByName = {
      {"--unit", "us"},      {"--tick-unit", "us"}, {"--frequency", "1MHz"}, {"--backend-unit", "Npu=us"},
      {"--color", "always"}, {"--method", "m"},     {"--phase", "late=1:"},  {"--tokens", "7"},
      {"--filter", "^$^."},  {"--tag", "a=b"},      {"--allow", "1ms"},      {"--min-share", "99%"}};
  static const std::map<std::string_view, std::string> kByKind = {{"SLICE", "1:"}, {"PERCENT", "1%"}};
  if (const auto found = kByName.find(before(option.names, ",")); found != kByName.end())
    return found->second;
  if (const auto found = kByKind.find(option.value); found != kByKind.end()) return found->second;
  // An input is then missing, and an output cannot be written.
  if (option.value.starts_with("FILE")) return scratch("") + ".missing/file";
  return option.choices.empty() ? "1" : option.choices.back();
}

/// These act only when there is something to act on: a warning, or more rows than one. Other tests have that.
bool is_conditional(std::string_view name) {
  return lists("--strict --ignore-warning --top --format --json", name);
}

void walk_options(Command& command, const Arguments& line, const std::vector<std::string_view>& groups = {}) {
  const Result without = inspect(line);
  INFO(join(line, " ") << "\n" << without.err);
  REQUIRE(without.status != 2);
  for (const OptionGroup& group : command.options()) {
    if (!groups.empty() && std::ranges::count(groups, group.title) == 0) continue;
    for (const Option& option : group.options) {
      const std::string name(before(option.names, ","));
      if (is_conditional(name) || std::ranges::count(line, name) > 0) continue;
      const Arguments added = option.value.empty() ? Arguments{name} : Arguments{name, walked_value(option)};
      const auto makes_a_difference = [&](const Arguments& words) {
        const Result with = inspect(line + words);
        return with.status != without.status || with.out != without.out || with.err != without.err;
      };
      INFO(join(added, " ")
           << " is accepted, changes nothing and draws no note. Make it act, or give it a need "
              "(cli/option_needs.h), or a better value in walked_value");
      // One of an option's choices can be its default.
      CHECK((makes_a_difference(added) ||
             (option.choices.size() > 1 && makes_a_difference({name, option.choices.front()}))));
    }
  }
}

}  // namespace

TEST_CASE("every option of every command acts, is refused, or draws a note", "[cli]") {
  const auto inputs = walked_inputs();
  for (CommandMaker* make : kCommands) {
    const std::unique_ptr<Command> command = make();
    if (command->options().empty()) continue;
    const std::string name(command->usage().name);
    if (!inputs.contains(name)) FAIL("Add a line for `" << name << "` to walked_inputs");
    const auto [first, last] = inputs.equal_range(name);
    for (auto each = first; each != last; ++each)
      walk_options(*command, Arguments{name} + each->second + Arguments{"--json"});
  }
}

TEST_CASE("every output option acts in every format, is refused, or draws a note", "[cli]") {
  const std::string dump = two_speeds_dump();
  for (const std::string_view format : kFormatNames)
    walk_options(*events_command(), {"events", dump, "--format", std::string(format)}, {"Output", "Units"});
}

TEST_CASE("a harmless option draws a note, which --strict lets pass", "[cli]") {
  const Arguments line = {two_speeds_dump(), "--null", "NA", "--phase", "late=900:", "--strict"};
  const Json note = only(report(line)["notes"], {{"code", "unused-option"}});
  CHECK_THAT(note["message"].get<std::string>(),
             says("--null NA has no effect") && says("--phase late=900:"));
  CHECK_THAT(inspect(line).err, says("[unused-option]"));
  CHECK_THAT(inspect(linked("npu") + Arguments{"--by", "name", "--stacks", "--json"}).err,
             says("--stacks has no effect"));
}

TEST_CASE("an option that acts draws no note", "[cli]") {
  const std::string dump = two_speeds_dump();
  for (const Arguments& options : std::vector<Arguments>{
           {"--null", "NA", "--format", "csv", "--samples", "--tag", "a=b", "--unit", "us"},
           {"--phase", "cold=:1", "--phase", "warm=1:", "--only", "warm"},
           {"--phase", "auto", "--tokens", "7"},
           {"--samples", "--columns", "name,samples"},
           {"--by", "module", "--fold", "--format", "folded", "--warmup", "1"}}) {
    INFO(join(options, " "));
    const Result result = inspect(Arguments{dump} + options);
    CHECK(result.status == 0);
    CHECK_THAT(result.err, !says("unused-option"));
  }
}

TEST_CASE("an option that would change the question is refused where it cannot", "[cli]") {
  const std::string program = data("mlp/model.pte");
  const Arguments check = {"check", program, "--budget",
                           scratch(R"({"rules": [{"size": "file", "max": "1MB"}]})")};
  CHECK_THAT(refusal(check + Arguments{"--method", "forward"}), says("--method cannot be used here"));
  CHECK_THAT(refusal(check + Arguments{"--runner-log", program + ".missing"}), says("no such file"));
}

TEST_CASE("a file that an option names overrides a folder's", "[cli]") {
  const Arguments folders = {"diff", data("programs/cnn_xnnpack"), data("programs/cnn_wide")};
  CHECK_THAT(refusal(folders + Arguments{"--etrecord", "missing.bin"}), says("missing.bin"));
  CHECK(warns(report(folders + Arguments{"--pte", data("mlp/model.pte")}), "program-mismatch"));
}

}  // namespace etinspect::testing
