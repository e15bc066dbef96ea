#include "program/duplicate_weights.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/lists.h"
#include "load/pte/coreml_blob.h"

namespace etinspect {
namespace {

/// A weight, or one tensor of a weight that is a whole file of them.
struct StoredTensor {
  WeightId weight = 0;
  FileRange range;
};
using TensorGroup = std::vector<const StoredTensor*>;

/// Large weights are read in chunks of this size, whose pages are then released to keep memory use flat.
constexpr std::size_t kWeightPiece = 4 << 20;

/// Splits each group by `key`, and drops the tensors that are left alone.
template <typename Key>
std::vector<TensorGroup> split_groups(const std::vector<TensorGroup>& groups, Key key) {
  std::vector<TensorGroup> parts;
  for (const TensorGroup& group : groups) {
    std::map<std::uint64_t, TensorGroup> by_key;
    for (const StoredTensor* tensor : group) by_key[key(*tensor, *group.front())].push_back(tensor);
    for (auto& [value, part] : by_key) {
      if (part.size() > 1) parts.push_back(std::move(part));
    }
  }
  return parts;
}

std::uint64_t hash_of(const Bytes& content) {
  std::uint64_t hash = 0;
  for (std::size_t at = 0; at < content.size(); at += kWeightPiece) {
    const Bytes piece = content.slice(at, kWeightPiece);
    hash = hash * 31 + std::hash<std::string_view>()(piece.view());
    if (content.size() >= kWeightPiece) piece.release_pages();
  }
  return hash;
}

/// Of evenly spaced samples, from the first byte to the last.
std::uint64_t hash_of_samples(const Bytes& content) {
  constexpr std::size_t kSamples = 16;
  constexpr std::size_t kSampleBytes = 1024;
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < kSamples; ++i)
    hash = hash * 31 +
           hash_of(content.slice((content.size() - kSampleBytes) * i / (kSamples - 1), kSampleBytes));
  return hash;
}

bool have_same_bytes(const Bytes& first, const Bytes& second) {
  bool same = true;
  for (std::size_t at = 0; same && at < first.size(); at += kWeightPiece) {
    const std::array pieces = {first.slice(at, kWeightPiece), second.slice(at, kWeightPiece)};
    same = pieces[0].view() == pieces[1].view();
    if (first.size() >= kWeightPiece) std::ranges::for_each(pieces, &Bytes::release_pages);
  }
  return same;
}

/// The stored tensors in file order. A weight that overlaps an earlier one is skipped, since it shares those
/// bytes and is no second copy.
std::vector<StoredTensor> separately_stored(const Program& program) {
  std::vector<WeightId> stored;
  for (WeightId id = 0; id < program.weights.size(); ++id) {
    if (program.weights[id].offset && program.weights[id].bytes > 0) stored.push_back(id);
  }
  std::ranges::stable_sort(stored, {}, [&](WeightId id) { return program.weights[id].offset; });
  std::vector<StoredTensor> apart;
  std::uint64_t end = 0;
  for (const WeightId id : stored) {
    const Weight& weight = program.weights[id];
    const std::uint64_t start = weight.offset.value_or(0);
    if (start < end) continue;
    end = start + weight.bytes;
    std::vector<FileRange> tensors;
    if (weight.dtype == kCoreMlWeightFile)
      tensors = tensors_in_coreml_file(program.file.view().substr(start, weight.bytes));
    if (tensors.empty()) apart.push_back({id, {start, weight.bytes}});
    for (const FileRange tensor : tensors) {
      if (tensor.bytes > 0) apart.push_back({id, {start + tensor.offset, tensor.bytes}});
    }
  }
  return apart;
}

}  // namespace

std::vector<DuplicateWeights> find_duplicate_weights(const Program& program, WeightReading reading) {
  constexpr std::size_t kFirstBytes = 256;
  const auto content = [&](const StoredTensor& tensor) {
    return program.file.slice(tensor.range.offset, tensor.range.bytes);
  };
  const std::vector<StoredTensor> tensors = separately_stored(program);
  std::vector<TensorGroup> groups =
      split_groups({pointers_to(tensors)},
                   [](const StoredTensor& tensor, const StoredTensor&) { return tensor.range.bytes; });
  groups = split_groups(groups, [&](const StoredTensor& tensor, const StoredTensor&) {
    return hash_of(content(tensor).slice(0, kFirstBytes));
  });
  // The remaining tensors are nearly always equal, so compare each with its group's first, and
  // hash it only if it differs.
  constexpr std::uint64_t kLikeFirst = 0;
  groups = split_groups(groups, [&](const StoredTensor& tensor, const StoredTensor& first) {
    if (reading == WeightReading::kSamples && tensor.range.bytes >= kSampledWeightBytes)
      return hash_of_samples(content(tensor));
    return &tensor == &first || have_same_bytes(content(tensor), content(first))
               ? kLikeFirst
               : hash_of(content(tensor)) | 1U;
  });

  // The tensors that the same Core ML files repeat make one entry.
  std::vector<DuplicateWeights> duplicates;
  std::map<std::vector<WeightId>, std::size_t> positions;
  for (const TensorGroup& group : groups) {
    std::vector<WeightId> copies = mapped(group, &StoredTensor::weight);
    const auto [entry, is_new] = positions.try_emplace(copies, duplicates.size());
    if (is_new) duplicates.push_back({std::move(copies)});
    duplicates[entry->second].wasted_bytes += (group.size() - 1) * group.front()->range.bytes;
  }
  std::ranges::stable_sort(duplicates, std::greater(), &DuplicateWeights::wasted_bytes);
  return duplicates;
}

std::uint64_t wasted_bytes(std::span<const DuplicateWeights> duplicates) {
  return sum_of(duplicates, &DuplicateWeights::wasted_bytes);
}

}  // namespace etinspect
