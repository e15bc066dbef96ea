// Tells the files that `inspect` wrote from all others, so that an output replaces only an earlier output.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "format/format.h"

namespace etinspect {

/// The names of each report's fields, in order.
using ReportFields = std::vector<std::vector<std::string>>;

/// Whether `file` is a report in this format. `fresh` is the report that is about to replace it. CSV, TSV and
/// NDJSON have no room for a signature, so they are known by their columns, and only they call `fields`.
bool is_our_report(std::string_view file, Format format, std::string_view fresh,
                   const std::function<ReportFields()>& fields);

bool is_our_junit(std::string_view file);
bool is_our_npz(std::string_view file);

}  // namespace etinspect
