#pragma once

#include <array>
#include <iosfwd>
#include <optional>
#include <string_view>

#include "format/terminal.h"
#include "report/report.h"
#include "table/selection.h"

namespace etinspect {

enum class Format { kTable, kJson, kNdjson, kCsv, kTsv, kMarkdown, kTrace, kFolded, kHtml, kPprof };
inline constexpr std::array<std::string_view, 10> kFormatNames = {
    "table", "json", "ndjson", "csv", "tsv", "markdown", "trace", "folded", "html", "pprof"};

inline std::string_view name_of(Format format) { return kFormatNames.at(static_cast<std::size_t>(format)); }

/// The format that a name such as "out.html" stands for, if any.
std::optional<Format> format_of_file_name(std::string_view path);

/// Fails, before it writes anything, if the report lacks that format or a field that `selection` names.
void write_report(std::ostream& out, const Report& report, Format format, const Selection& selection,
                  const View& view, const Terminal& terminal);

}  // namespace etinspect
