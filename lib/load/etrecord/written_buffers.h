#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/record.h"

namespace etinspect {

/// A buffer that a method writes, and keeps from one call to the next.
struct WrittenBuffer {
  /// Its path in the model, such as "gain.level".
  std::string name;
  /// Its name among the graph's inputs, such as "b_gain_level".
  std::string placeholder;
  TensorType type;
};

/// In the order of the graph's inputs; none if the method's edge graph was not saved. Few reports need them,
/// so this reads the graph again.
std::vector<WrittenBuffer> read_written_buffers(const EtRecord& record, std::string_view method);

}  // namespace etinspect
