#include "load/pte/blobs.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace etinspect {
namespace {

struct BlobReader {
  std::string_view backend;
  void (*read)(Delegate&, WeightTable&);
};

constexpr auto kBlobReaders = std::to_array<BlobReader>({
    {"ArmBackend", read_ethos_u_blob},
    {"CoreMLBackend", read_coreml_blob},
    {"EthosUBackend", read_ethos_u_blob},
    {"VulkanBackend", read_vulkan_blob},
    {"XnnpackBackend", read_xnnpack_blob},
});

}  // namespace

std::string_view identifier_of(std::string_view bytes) { return bytes.size() < 8 ? "" : bytes.substr(4, 4); }

BlobParts split_blob(std::string_view blob, std::string_view mark) {
  if (identifier_of(blob) != mark) return {blob};
  const char* header = part_of(blob, 0, 30, "its header").data();
  BlobParts parts{part_of(blob, load_unaligned<std::uint32_t>(header + 10),
                          load_unaligned<std::uint32_t>(header + 14), "its graph")};
  if (const auto bytes = load_unaligned<std::uint64_t>(header + 22); bytes > 0)
    parts.constants = part_of(blob, load_unaligned<std::uint32_t>(header + 18), bytes, "its list of weights");
  return parts;
}

void read_blob(Delegate& delegate, WeightTable& weights) {
  const auto* reader = std::ranges::find(kBlobReaders, delegate.backend, &BlobReader::backend);
  if (reader == kBlobReaders.end()) return;
  within(fmt::format("the {} blob at byte {}", delegate.backend, delegate.offset),
         [&] { reader->read(delegate, weights); });
}

}  // namespace etinspect
