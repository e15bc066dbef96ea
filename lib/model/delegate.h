#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/vulkan_graph.h"
#include "model/xnnpack_graph.h"

namespace etinspect {

/// One blob that a backend compiled, and what could be read of it.
struct Delegate {
  std::string backend;
  Bytes blob;
  /// The blob's offset in the program's file.
  std::uint64_t offset = 0;

  // A backend's reader in load/pte/blobs.cpp fills in the rest.
  /// Null if the blob is opaque, so that its weights cannot be told from its code.
  std::optional<std::vector<WeightId>> weights;
  /// The memory that the delegate needs while it runs, beyond the planned buffers. Null if the blob does not
  /// say.
  std::optional<std::uint64_t> workspace_bytes;
  /// An NPU's command stream, and its workspace if that is stored in the file. Each is empty if there is
  /// none.
  FileRange commands;
  FileRange arena;
  std::optional<XnnGraph> xnnpack;
  std::optional<VulkanGraph> vulkan;
};

}  // namespace etinspect
