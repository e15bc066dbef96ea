// An output replaces a file only if that loses nothing. The usual slip is a forgotten name, as in
// `inspect -o logs/*`, where the first log would become the output.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "format/recognize.h"

namespace etinspect {

/// Something that a command writes to a file.
struct OutputKind {
  /// Such as "a JUnit report".
  std::string name;
  /// Whether `file` is an earlier output of this kind. `fresh` is what would replace it.
  std::function<bool(std::string_view file, std::string_view fresh)> is_ours;
};

OutputKind report_output(Format format, std::function<ReportFields()> fields);
OutputKind junit_output();
OutputKind npz_output();
OutputKind inspector_tsv_output();
/// Only a budget that `signed_budget` made, and that nobody has edited.
OutputKind budget_output();
/// Adds the checksum by which `budget_output` knows the JSON text.
std::string signed_budget(std::string_view text);

/// Fails unless `file` is blank, is the start of `fresh`, or is an earlier output of this kind.
void check_may_replace(std::string_view file, std::string_view fresh, const OutputKind& kind);

}  // namespace etinspect
