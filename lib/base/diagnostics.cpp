#include "base/diagnostics.h"

#include <algorithm>
#include <utility>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"

namespace etinspect {

void Diagnostics::add(const DiagnosticKind& kind, std::string message) {
  constexpr int kMostPerKind = 4;
  int of_kind = 0;
  for (const Diagnostic& earlier : list_) {
    if (earlier.kind == &kind && (earlier.message == message || ++of_kind == kMostPerKind)) return;
  }
  list_.push_back({&kind, std::move(message)});
}

void Diagnostics::add_all(const Diagnostics& others) {
  for (const Diagnostic& other : others.all()) add(*other.kind, other.message);
}

bool Diagnostics::has(const DiagnosticKind& kind) const {
  return std::ranges::count(list_, &kind, &Diagnostic::kind) > 0;
}

std::vector<Diagnostic> Diagnostics::of(Severity severity) const {
  return filtered(list_, [severity](const Diagnostic& each) { return each.kind->severity == severity; });
}

const DiagnosticKind* find_diagnostic_kind(std::string_view code) {
  const auto found = std::ranges::find(kDiagnosticKinds, code, &DiagnosticKind::code);
  return found == kDiagnosticKinds.end() ? nullptr : &*found;
}

std::vector<std::string_view> warning_codes() {
  std::vector<std::string_view> codes;
  for (const DiagnosticKind& kind : kDiagnosticKinds) {
    if (kind.severity == Severity::kWarning) codes.push_back(kind.code);
  }
  return codes;
}

}  // namespace etinspect
