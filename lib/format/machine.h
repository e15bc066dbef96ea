#pragma once

#include <iosfwd>

#include "report/selection.h"

namespace etinspect {

/// One object, with each row on a line of its own.
void write_json(std::ostream& out, const Report& report, const Rows& rows);
void write_ndjson(std::ostream& out, const Rows& rows);

/// CSV or TSV. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_delimited(std::ostream& out, const SelectedRows& selected, char delimiter);

Json warnings_json(const Warnings& warnings);

}  // namespace etinspect
