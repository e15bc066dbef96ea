#include "link/fit/failures.h"

#include "load/etrecord/record_loader.h"
#include "load/pte/program_loader.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::string failed_file(const std::string& kind, const std::string& name) {
  return data("failed/" + kind + "/" + name);
}

/// What the log of one case says, given the files of another.
std::string logged_failure(const std::string& log, const std::string& model, bool has_record,
                           bool has_program) {
  const EtRecord record = load_record("rec", Bytes::of_file(failed_file(model, "model.etrecord")), "");
  const Program program = load_program("pte", Bytes::of_file(failed_file(model, "model.pte")));
  const std::optional<RuntimeError> error =
      read_runtime_error(Bytes::of_file(failed_file(log, "console.log")));
  REQUIRE(error);
  return describe_runtime_error(*error, has_record ? &record : nullptr, has_program ? &program : nullptr, {});
}

}  // namespace

TEST_CASE("a logged error is placed with whichever files there are", "[link]") {
  for (const bool has_program : {true, false}) {
    CHECK(logged_failure("kernel", "kernel", true, has_program) ==
          "forward failed at instruction 1: embedding in places (report_models.py:17)");
    CHECK_THAT(logged_failure("delegate", "delegate", true, has_program),
               says("instruction 2: XnnpackBackend in blend"));
    CHECK_THAT(logged_failure("kernel", "delegate", true, has_program), !says(".py"));
    CHECK_THAT(logged_failure("delegate", "kernel", true, has_program), !says(".py"));
  }
  CHECK_THAT(logged_failure("kernel", "kernel", false, true),
             says("instruction 1: embedding") && says("add the ETRecord"));
  CHECK_THAT(logged_failure("kernel", "kernel", false, false),
             says("aten::embedding.out failed at instruction 1"));
  CHECK_THAT(refusal({failed_file("kernel", "console.log"), failed_file("kernel", "model.etrecord")}),
             says("in places"));
}

TEST_CASE("an error line that is cut at any length names no other instruction", "[link]") {
  const std::string line =
      "E method.cpp:1585] KernelCall failed at instruction 0:123 in operator my::op.: 0x12\n";
  CHECK(read_runtime_error(Bytes(line))->kernel == "my::op");
  for (std::size_t length = 0; length < line.size(); ++length) {
    if (const std::optional<RuntimeError> error = read_runtime_error(Bytes(line.substr(0, length))))
      CHECK((error->instruction == 123 && (error->kernel == "" || error->kernel == "my::op")));
  }
}

TEST_CASE("a failed run in a dump is placed", "[link]") {
  const Json failure =
      report({failed_file("kernel", "run.etdp"), failed_file("kernel", "model.etrecord")})["failures"].at(0);
  CHECK((failure["run"] == 3 && failure["instruction"] == 1 && failure["module"] == "places" &&
         failure["source"]["line"] == 17));
  const Json bare = report({failed_file("kernel", "run.etdp")})["failures"].at(0);
  CHECK((bare["instruction"] == 1 && bare["module"].is_null()));
  CHECK_THAT(inspect({failed_file("delegate", "run.etdp"), failed_file("delegate", "model.etrecord")}).out,
             says("XnnpackBackend in blend"));
}

TEST_CASE("a run that fails in a loop's second turn is placed where it stopped", "[link]") {
  MadeRun run = kernel_run({{"add", 5}, {"mul", 5}, {"sub", 5}});
  run.events.pop_back();
  Timed again = std::get<Timed>(run.events.at(3));
  again.start += 1000;
  again.end += 1000;
  run.events.emplace_back(again);
  CHECK(report(made({run}))["failures"].at(0)["instruction"] == 1);
}

}  // namespace etinspect::testing
