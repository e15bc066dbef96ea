// The blob is a sequence of blocks, from `vela_bin_stream` to `vela_end_stream`. Each is padded to 16 bytes:
//
//   name: 16 bytes, padded with zeros | length: uint32 | is external: 1 byte | 11 spare bytes | data
//
// The data of an external block is its key among the program's named data.
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "load/pte/blobs.h"

namespace etinspect {

void read_ethos_u_blob(Delegate& delegate, WeightTable& weights) {
  constexpr std::size_t kHeaderBytes = 32;
  constexpr std::size_t kNameBytes = 16;
  constexpr std::uint64_t kAlignment = 16;
  const std::string_view blob = delegate.blob.view();
  if (!blob.starts_with("vela_bin_stream")) return;
  std::vector<WeightId> found;
  for (std::uint64_t at = 0; at < blob.size();) {
    const std::string_view header = part_of(blob, at, kHeaderBytes, "a block's header");
    const std::string_view name = before(header.substr(0, kNameBytes), std::string_view("\0", 1));
    if (name == "vela_end_stream") break;
    std::string_view data =
        part_of(blob, at + kHeaderBytes, load_unaligned<std::uint32_t>(&header[kNameBytes]), "a block");
    at += kHeaderBytes + (data.size() + kAlignment - 1) / kAlignment * kAlignment;
    if (header[kNameBytes + 4] != 0) data = weights.named_data(data);
    if (data.empty()) continue;
    if (name == "cmd_data") delegate.commands = weights.range_of(data);
    if (name == "weight_data") {
      // Vela compresses all the layers' weights and scales into one stream.
      found.push_back(weights.stored({.kind = WeightKind::kDelegate,
                                      .bytes = data.size(),
                                      .dtype = "compressed",
                                      .shape = {static_cast<std::int64_t>(data.size())}},
                                     data));
    }
    if (name == "scratch_size")
      delegate.workspace_bytes =
          load_unaligned<std::uint32_t>(part_of(data, 0, 4, "the arena's size").data());
    // Through release 0.6 the arena itself is in the file, as zeros.
    if (name == "scratch_data") {
      delegate.arena = weights.range_of(data);
      delegate.workspace_bytes = data.size();
    }
  }
  delegate.weights = std::move(found);
}

}  // namespace etinspect
