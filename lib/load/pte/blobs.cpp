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
    {"XnnpackBackend", read_xnnpack_blob},
});

}  // namespace

void read_blob(Delegate& delegate, WeightTable& weights) {
  const auto* reader = std::ranges::find(kBlobReaders, delegate.backend, &BlobReader::backend);
  if (reader == kBlobReaders.end()) return;
  within(fmt::format("the {} blob at byte {}", delegate.backend, delegate.offset),
         [&] { reader->read(delegate, weights); });
}

}  // namespace etinspect
