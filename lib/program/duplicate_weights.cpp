#include "program/duplicate_weights.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/lists.h"

namespace etinspect {
namespace {

using WeightGroup = std::vector<WeightId>;

/// Large weights are gone through in pieces whose pages are given back, so that memory stays flat.
constexpr std::size_t kWeightPiece = 4 << 20;

Bytes content_of(const Program& program, WeightId id) {
  return program.file.slice(program.weights[id].offset.value_or(0), program.weights[id].bytes);
}

/// Splits each group by `key`, and drops the weights that are left alone.
template <typename Key>
std::vector<WeightGroup> split_groups(const std::vector<WeightGroup>& groups, Key key) {
  std::vector<WeightGroup> parts;
  for (const WeightGroup& group : groups) {
    std::map<std::uint64_t, WeightGroup> by_key;
    for (const WeightId id : group) by_key[key(id, group)].push_back(id);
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

bool have_same_bytes(const Bytes& first, const Bytes& second) {
  bool same = true;
  for (std::size_t at = 0; same && at < first.size(); at += kWeightPiece) {
    const std::array pieces = {first.slice(at, kWeightPiece), second.slice(at, kWeightPiece)};
    same = pieces[0].view() == pieces[1].view();
    if (first.size() >= kWeightPiece) std::ranges::for_each(pieces, &Bytes::release_pages);
  }
  return same;
}

/// In the order of the file. One that overlaps another is no second copy, and would be read twice.
WeightGroup separately_stored(const Program& program) {
  WeightGroup stored;
  for (WeightId id = 0; id < program.weights.size(); ++id) {
    if (program.weights[id].offset && program.weights[id].bytes > 0) stored.push_back(id);
  }
  std::ranges::stable_sort(stored, {}, [&](WeightId id) { return program.weights[id].offset; });
  WeightGroup apart;
  std::uint64_t end = 0;
  for (const WeightId id : stored) {
    const Weight& weight = program.weights[id];
    if (weight.offset < end) continue;
    end = weight.offset.value_or(0) + weight.bytes;
    apart.push_back(id);
  }
  return apart;
}

}  // namespace

std::vector<DuplicateWeights> find_duplicate_weights(const Program& program) {
  constexpr std::size_t kGlance = 256;
  const auto content = [&](WeightId id) { return content_of(program, id); };
  std::vector<WeightGroup> groups =
      split_groups({separately_stored(program)},
                   [&](WeightId id, const WeightGroup&) { return program.weights[id].bytes; });
  groups = split_groups(
      groups, [&](WeightId id, const WeightGroup&) { return hash_of(content(id).slice(0, kGlance)); });
  // What is left is nearly always the same throughout, so it is compared with the first before it is hashed.
  constexpr std::uint64_t kLikeFirst = 0;
  groups = split_groups(groups, [&](WeightId id, const WeightGroup& group) {
    return id == group.front() || have_same_bytes(content(id), content(group.front()))
               ? kLikeFirst
               : hash_of(content(id)) | 1U;
  });

  std::vector<DuplicateWeights> duplicates;
  for (WeightGroup& group : groups) {
    const std::uint64_t wasted = (group.size() - 1) * program.weights[group.front()].bytes;
    duplicates.push_back({std::move(group), wasted});
  }
  std::ranges::stable_sort(duplicates, std::greater(), &DuplicateWeights::wasted_bytes);
  return duplicates;
}

std::uint64_t wasted_bytes(std::span<const DuplicateWeights> duplicates) {
  return sum_of(duplicates, &DuplicateWeights::wasted_bytes);
}

}  // namespace etinspect
