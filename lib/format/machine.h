#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "report/report.h"
#include "table/selection.h"

namespace etinspect {

/// One object, with each row on a line of its own. `chosen_columns` is from --columns.
void write_json(std::ostream& out, const Report& report, const Selected& selected,
                const std::vector<std::string>& chosen_columns);
void write_ndjson(std::ostream& out, const Selected& selected);

/// CSV or TSV. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_delimited(std::ostream& out, const Selected& selected, char delimiter);

}  // namespace etinspect
