#include "cli/files/overwrite_guard.h"

#include <utility>

#include "base/error.h"
#include "format/signature.h"

namespace etinspect {

OutputKind report_output(Format format, std::function<ReportFields()> fields) {
  return {fmt::format("a report in the format '{}'", name_of(format)),
          [format, all = std::move(fields)](std::string_view file, std::string_view fresh) {
            return is_our_report(file, format, fresh, all);
          }};
}

OutputKind junit_output() {
  return {"a JUnit report", [](std::string_view file, std::string_view) { return is_our_junit(file); }};
}

OutputKind npz_output() {
  return {"an .npz", [](std::string_view file, std::string_view) { return is_our_npz(file); }};
}

OutputKind inspector_tsv_output() {
  return {"a --tsv_path table", [](std::string_view file, std::string_view) {
            return file.starts_with("\tevent_block_name\tevent_name\tp10 (");
          }};
}

OutputKind budget_output() {
  return {"a budget",
          [](std::string_view file, std::string_view) { return kJsonSignature.is_valid_in(file); }};
}

std::string signed_budget(std::string_view text) {
  return kJsonSignature.signed_text(std::string(text.substr(0, text.rfind('}'))));
}

void check_may_replace(std::string_view file, std::string_view fresh, const OutputKind& kind) {
  const std::size_t last = file.find_last_not_of(" \t\r\n");
  if (last == std::string_view::npos || fresh.starts_with(file.substr(0, last + 1)) ||
      kind.is_ours(file, fresh))
    return;
  fail(
      "will not be overwritten, since it is not {} as inspect wrote it. Is the name of the output missing? "
      "To "
      "replace the file, remove it first",
      kind.name);
}

}  // namespace etinspect
