#include "base/diagnostics.h"
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "base/diagnostic_kinds.h"
#include "base/objections.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

Diagnostics only_diagnostic(const DiagnosticKind& kind) {
  Diagnostics diagnostics;
  diagnostics.add(kind, "what happened");
  return diagnostics;
}

std::string effect_in_words(const EffectOnGates& on_gate) {
  using namespace gate_basis;
  const std::map<GateBasis, std::string> gates = {{kAnything, "any gate"},
                                                  {kMatchingFiles, "any but `compare`"},
                                                  {kInferences, "times, counters"},
                                                  {kRunningClock, "times"},
                                                  {kTimes, "times"},
                                                  {kEveryMethod, "times of all methods"},
                                                  {kEveryPhase, "latency of all phases"},
                                                  {kValues, "values"},
                                                  {kWeights, "sizes"}};
  if (on_gate.effect == GateEffect::kNone) return "";
  const int status = on_gate.effect == GateEffect::kFailed     ? 1
                     : on_gate.effect == GateEffect::kUnusable ? 2
                                                               : 3;
  return fmt::format("{} ({})", status, gates.at(on_gate.undermines));
}

std::string manual_table(Severity severity) {
  const bool has_effects = severity != Severity::kNote;
  std::string table = has_effects ? "| Code | Meaning | What to do | Gate's status |\n|---|---|---|---|\n"
                                  : "| Code | Meaning | What to do |\n|---|---|---|\n";
  for (const DiagnosticKind& kind : kDiagnosticKinds) {
    if (kind.severity != severity) continue;
    table += fmt::format("| `{}` | {} | {} |{}\n", kind.code, kind.meaning, kind.remedy,
                         has_effects ? " " + effect_in_words(kind.on_gate) + " |" : "");
  }
  return table;
}

}  // namespace

TEST_CASE("the manual lists the table of diagnostics", "[diagnostics]") {
  const std::string path = data("../docs/diagnostics.md");
  const std::string manual = content_of(path);
  std::string expected;
  std::size_t position = 0;
  for (const Severity severity : {Severity::kWarning, Severity::kNote, Severity::kGateOnly}) {
    const std::size_t start = manual.find("| Code |", position);
    REQUIRE(start != std::string::npos);
    expected += manual.substr(position, start - position) + manual_table(severity);
    position = std::min(manual.find("\n\n", start), manual.size() - 1) + 1;
  }
  expected += manual.substr(position);
  if (std::getenv("ETINSPECT_UPDATE") != nullptr) std::ofstream(path, std::ios::binary) << expected;
  CHECK((content_of(path) == expected));
}

TEST_CASE("each code is in the table once, and only what stops a gate is hidden", "[diagnostics]") {
  for (const DiagnosticKind& kind : kDiagnosticKinds) {
    INFO(kind.code);
    CHECK(find_diagnostic_kind(kind.code) == &kind);
    CHECK((kind.on_gate.effect == GateEffect::kNone) == (kind.on_gate.undermines == 0));
    if (kind.severity != Severity::kWarning)
      CHECK((kind.severity == Severity::kNote) == (kind.on_gate.effect == GateEffect::kNone));
  }
  CHECK(find_diagnostic_kind("empty-runs") == nullptr);
}

TEST_CASE("no gate passes against a diagnostic, and a measured failure stays one", "[diagnostics]") {
  for (const DiagnosticKind& kind : kDiagnosticKinds) {
    INFO(kind.code);
    const Objections objections = objections_to(only_diagnostic(kind), gate_basis::kAnything);
    CHECK((objections.applied_to(Outcome::kPassed) == Outcome::kPassed) ==
          (kind.on_gate.effect == GateEffect::kNone));
    CHECK(objections.applied_to(Outcome::kFailed) == Outcome::kFailed);
  }
}

TEST_CASE("a diagnostic stands only against the gates that rest on what it undermines", "[diagnostics]") {
  const Diagnostics dead_clock = only_diagnostic(coded("dead-clock"));
  CHECK_THROWS_WITH(objections_to(dead_clock, gate_basis::kAllTimes).refuse_if_unusable(),
                    "a gate cannot use this: what happened [dead-clock]");
  CHECK(objections_to(dead_clock, gate_basis::kCounters).applied_to(Outcome::kPassed) == Outcome::kPassed);
  CHECK(
      objections_to(only_diagnostic(coded("cut-log")), gate_basis::kCounters).applied_to(Outcome::kPassed) ==
      Outcome::kUndecided);
  CHECK(objections_to(only_diagnostic(coded("incomplete-run")), gate_basis::kValues)
            .applied_to(Outcome::kPassed) == Outcome::kFailed);
}

TEST_CASE("a thousand dumps give a few lines of a kind, and hide no other kind", "[diagnostics]") {
  Diagnostics diagnostics;
  for (int dump = 0; dump < 1000; ++dump) diagnostics.add(coded("lost-runs"), std::to_string(dump / 2));
  diagnostics.add(coded("disturbed-runs"), "0");
  CHECK(mapped(diagnostics.of(Severity::kWarning), &Diagnostic::message) ==
        std::vector<std::string>{"0", "1", "2", "3"});
  CHECK(diagnostics.of(Severity::kNote).size() == 1);
  CHECK(objections_to(diagnostics, gate_basis::kAllTimes).undecided == std::vector<std::string>{"0"});
}

}  // namespace etinspect::testing
