// A Core ML blob is a model's folder: its files end to end, then an index in JSON that is written backwards.
//
//   {"nodes": [{"name": "weight.bin", "kind": 0, "dataRegion": {"offset": 751, "size": 62272}}, ...]}
//
// Methods that share their weights have only "CMJR" and {"key": ...}, which names such a folder among the
// program's named data. A blob in any other layout stays opaque.
#include "load/pte/coreml_blob.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/json.h"
#include "base/text.h"
#include "load/pte/blobs.h"

namespace etinspect {
namespace {

/// Reads backwards up to the brace that closes the index, and so never reaches the weights before it.
std::optional<Json> index_of_folder(std::string_view folder) {
  constexpr std::size_t kLongestIndex = 1U << 20U;
  if (!folder.ends_with('{')) return std::nullopt;
  std::string text;
  std::size_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  for (auto next = folder.rbegin(); next != folder.rend() && text.size() < kLongestIndex; ++next) {
    const char c = *next;
    text += c;
    if (c == '"' && !is_escaped) is_in_string = !is_in_string;
    is_escaped = c == '\\' && !is_escaped;
    if (is_in_string) continue;
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) return try_parse_json(text);
  }
  return std::nullopt;
}

}  // namespace

void read_coreml_blob(Delegate& delegate, WeightTable& weights) {
  constexpr std::size_t kLongestReference = 4096;
  std::string_view folder = delegate.blob.view();
  if (consume(folder, "CMJR")) {
    const std::optional<Json> reference = try_parse_json(folder.substr(0, kLongestReference));
    if (!reference) return;
    folder = weights.named_data(text_in(member(*reference, "key")));
  }
  const std::optional<Json> index = index_of_folder(folder);
  if (!index || !member(*index, "nodes").is_array()) return;
  std::vector<WeightId> found;
  for (const Json& node : member(*index, "nodes")) {
    const Json& offset = member(member(node, "dataRegion"), "offset");
    const Json& size = member(member(node, "dataRegion"), "size");
    if (text_in(member(node, "name")) != "weight.bin" || !offset.is_number_unsigned() ||
        !size.is_number_unsigned())
      continue;
    const std::string_view file =
        part_of(folder, offset.get<std::uint64_t>(), size.get<std::uint64_t>(), "weight.bin");
    found.push_back(weights.stored({.kind = WeightKind::kDelegate,
                                    .bytes = file.size(),
                                    .dtype = kCoreMlWeightFile,
                                    .shape = {static_cast<std::int64_t>(file.size())}},
                                   file));
  }
  if (!found.empty()) delegate.weights = std::move(found);
}

// The file is a row of 64-byte blocks. The first has a u32 count of tensors, and each tensor has a header:
//
//   0: u32 0xDEADBEEF   4: u32 dtype   8: u64 bytes   16: u64 offset of the data in the file
std::vector<FileRange> tensors_in_coreml_file(std::string_view file) {
  constexpr std::uint64_t kBlock = 64;
  std::vector<FileRange> tensors;
  if (file.size() < kBlock) return {};
  const auto count = load_unaligned<std::uint32_t>(file.data());
  for (std::uint64_t at = kBlock; tensors.size() < count;) {
    if (at + kBlock > file.size() || load_unaligned<std::uint32_t>(file.data() + at) != 0xDEAD'BEEF)
      return {};
    const FileRange data{load_unaligned<std::uint64_t>(file.data() + at + 16),
                         load_unaligned<std::uint64_t>(file.data() + at + 8)};
    if (data.offset < at + kBlock || data.offset > file.size() || data.bytes > file.size() - data.offset)
      return {};
    tensors.push_back(data);
    at = (data.offset + data.bytes + kBlock - 1) / kBlock * kBlock;
  }
  return tensors;
}

}  // namespace etinspect
