#pragma once

#include <iosfwd>

#include "report/report.h"
#include "table/selection.h"

namespace etinspect {

/// One object, with each row on a line of its own.
void write_json(std::ostream& out, const Report& report, const Selection& selection, const View& view);
void write_ndjson(std::ostream& out, const Selected& selected);

/// CSV or TSV. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_delimited(std::ostream& out, const Selected& selected, char delimiter);

}  // namespace etinspect
