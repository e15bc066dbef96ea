#pragma once

#include <string>

#include "testing/support.h"

namespace etinspect::testing {

inline std::string vendor_file(const std::string& name, const std::string& file) {
  return data("vendors/" + name + "/" + file);
}

/// The dump and the record of a case in testdata/vendors.
inline Arguments vendor(const std::string& name) {
  return {vendor_file(name, "run.etdp.gz"), vendor_file(name, "model.etrecord")};
}

}  // namespace etinspect::testing
