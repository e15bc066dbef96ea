#pragma once

#include <string>

#include "model/record.h"

namespace etinspect {

/// Reads an ETRecord's maps and edge graphs, or the graphs saved as `graph_name`. Never reads weights.
EtRecord load_record(const std::string& name, const Bytes& file, const std::string& graph_name = "");

}  // namespace etinspect
