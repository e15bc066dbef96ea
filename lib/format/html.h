#pragma once

#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "report/report.h"

namespace etinspect {

/// One page that needs no network: the files in `format/page/`, and the report as data.
void write_html(std::ostream& out, const Report& report,
                const std::vector<std::pair<std::string, std::string>>& tags);

}  // namespace etinspect
