#pragma once

#include <iosfwd>
#include <vector>

#include "base/warnings.h"
#include "table/table.h"

namespace etinspect {

/// The warnings are part of it, since a pull-request comment has no standard error.
void write_markdown(std::ostream& out, const std::vector<Section>& sections, const View& view,
                    const Warnings& warnings);

}  // namespace etinspect
