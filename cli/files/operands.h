#pragma once

#include <functional>
#include <string>

#include "cli/options.h"

namespace etinspect {

using ReadFile = std::function<Bytes(const std::string& path)>;

/// Sorts `given.dumps` by content. A record or a program among them counts as its option. A folder stands for
/// the dumps in it, and for its record and its program if it has one of each and none is named.
Source sort_operands(const Source& given, const ReadFile& read);

/// What messages call the file at `path`.
inline std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace etinspect
