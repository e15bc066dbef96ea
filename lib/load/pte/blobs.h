#pragma once

#include "load/pte/weight_table.h"

namespace etinspect {

/// Adds what the backend's reader finds in `delegate.blob`. Without a reader, or in a layout that is newer
/// than its reader, the blob stays opaque. Fails if it is damaged.
void read_blob(Delegate& delegate, WeightTable& weights);

// One reader for each backend. Each has a file of its own, and an entry in the table in blobs.cpp.
void read_coreml_blob(Delegate& delegate, WeightTable& weights);
void read_ethos_u_blob(Delegate& delegate, WeightTable& weights);
void read_vulkan_blob(Delegate& delegate, WeightTable& weights);
void read_xnnpack_blob(Delegate& delegate, WeightTable& weights);

/// XNNPACK and Vulkan put the same kind of header before a flatbuffer and the weights that follow it.
struct BlobParts {
  std::string_view tables;
  std::string_view constants;
};
/// Splits a blob into its flatbuffer and its weights. If the header's identifier is not `mark`, the whole
/// blob is taken as the flatbuffer.
BlobParts split_blob(std::string_view blob, std::string_view mark);
/// The four bytes that say what a header or a flatbuffer is.
std::string_view identifier_of(std::string_view bytes);

}  // namespace etinspect
