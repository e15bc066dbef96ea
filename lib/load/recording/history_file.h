// A history is NDJSON with one point on each line; schemas/history.schema.json describes a line. There is no
// header, so two histories can be joined with `cat`, and git can merge them line by line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/history.h"

namespace etinspect {

/// Whether the file looks like a history. The points are not validated.
bool is_history(const Bytes& file);

struct HistoryLine {
  /// As it stands in the file, with any keys that a later release added.
  std::string text;
  TrendPoint point;
};

/// Returns the lines in file order. A blank file is an empty history. Errors name the file and the line.
std::vector<HistoryLine> read_history(const std::string& name, const Bytes& file);

/// The point's line, without a line feed. Its smallest layers are left out until it is under 10 kB.
std::string history_line(TrendPoint point);

}  // namespace etinspect
