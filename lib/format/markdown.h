#pragma once

#include <iosfwd>
#include <vector>

#include "report/report.h"

namespace etinspect {

/// The warnings are part of it, since a pull-request comment has no standard error.
void write_markdown(std::ostream& out, const std::vector<Section>& sections, const Warnings& warnings);

}  // namespace etinspect
