#pragma once

#include <iosfwd>
#include <vector>

#include "base/diagnostics.h"
#include "table/table.h"

namespace etinspect {

/// The text includes the warnings, since a pull-request comment has no standard error. It ends in a
/// signature, as an HTML comment.
void write_markdown(std::ostream& out, const std::string& title, const std::vector<Section>& sections,
                    const View& view, const Diagnostics& diagnostics);

}  // namespace etinspect
