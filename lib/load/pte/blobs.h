#pragma once

#include "load/pte/weight_table.h"

namespace etinspect {

/// Adds what the backend's reader finds in `delegate.blob`. Without a reader, or in a layout that is newer
/// than its reader, the blob stays opaque. Fails if it is damaged.
void read_blob(Delegate& delegate, WeightTable& weights);

// The readers: one file each, and one line in blobs.cpp.
void read_coreml_blob(Delegate& delegate, WeightTable& weights);
void read_ethos_u_blob(Delegate& delegate, WeightTable& weights);
void read_vulkan_blob(Delegate& delegate, WeightTable& weights);
void read_xnnpack_blob(Delegate& delegate, WeightTable& weights);

/// XNNPACK and Vulkan put the same kind of header before a flatbuffer and the weights that follow it.
struct BlobParts {
  std::string_view tables;
  std::string_view constants;
};
/// A blob whose header lacks `mark` is all tables.
BlobParts split_blob(std::string_view blob, std::string_view mark);
/// The four bytes that say what a header or a flatbuffer is.
std::string_view identifier_of(std::string_view bytes);

}  // namespace etinspect
