#include "program/file_parts.h"

#include <algorithm>
#include <map>

#include "base/lists.h"

namespace etinspect {
namespace {

/// The ranges of a file that are not yet accounted for.
class UnclaimedBytes {
 public:
  explicit UnclaimedBytes(std::uint64_t size) : start_by_end_{{size, 0}} {}

  /// Returns how many of the range's bytes were still unclaimed.
  std::uint64_t claim(FileRange range) {
    const std::uint64_t end = range.offset + range.bytes;
    std::uint64_t claimed = 0;
    auto gap = start_by_end_.upper_bound(range.offset);
    while (range.bytes > 0 && gap != start_by_end_.end() && gap->second < end) {
      const auto [gap_end, gap_start] = *gap;
      claimed += std::min(end, gap_end) - std::max(range.offset, gap_start);
      if (gap_start < range.offset) start_by_end_.emplace_hint(gap, range.offset, gap_start);
      if (gap_end > end) {
        gap->second = end;
      } else {
        gap = start_by_end_.erase(gap);
      }
    }
    return claimed;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> start_by_end_;
};

}  // namespace

std::string_view name_of(PartKind kind) {
  switch (kind) {
    case PartKind::kConstants: return "constants";
    case PartKind::kState: return "state";
    case PartKind::kDelegateWeights: return "delegate weights";
    case PartKind::kCommandStreams: return "command streams";
    case PartKind::kArenas: return "delegate arenas";
    case PartKind::kDelegateGraphs: return "delegate graphs";
    case PartKind::kDelegateBlobs: return "delegate blobs";
    case PartKind::kNamedData: return "named data";
    case PartKind::kInstructions: return "instructions";
    case PartKind::kPadding: return "padding";
    case PartKind::kBundle: break;
  }
  return "test cases";
}

PartKind part_kind_of(const Weight& weight) {
  if (weight.kind == WeightKind::kDelegate) return PartKind::kDelegateWeights;
  return weight.kind == WeightKind::kState ? PartKind::kState : PartKind::kConstants;
}

std::vector<FilePart> parts_of(const Program& program, const WeightOwners& owners) {
  // Ranges nest: a weight in a blob, a blob in the tables, the program in a bundle. So the innermost are
  // counted first, and each outer range gets what is left.
  UnclaimedBytes unclaimed(program.file.size());
  std::vector<FilePart> parts;
  const auto add = [&](PartKind kind, FileRange range, const Weight* weight = nullptr,
                       const WeightOwner* owner = nullptr) {
    if (const std::uint64_t bytes = unclaimed.claim(range); bytes > 0)
      parts.push_back({kind, bytes, weight, owner});
  };
  for (std::size_t id = 0; id < program.weights.size(); ++id) {
    const Weight& weight = program.weights[id];
    if (weight.offset)
      add(part_kind_of(weight), {*weight.offset, weight.bytes}, &weight, &owners.weights[id]);
  }
  for (const auto& delegate : program.delegates) {
    const auto found = owners.blobs.find(delegate.get());
    const WeightOwner* owner = found == owners.blobs.end() ? nullptr : &found->second;
    add(PartKind::kCommandStreams, delegate->commands, nullptr, owner);
    add(PartKind::kArenas, delegate->arena, nullptr, owner);
    add(delegate->weights ? PartKind::kDelegateGraphs : PartKind::kDelegateBlobs,
        {delegate->offset, delegate->blob.size()}, nullptr, owner);
  }
  for (const FileRange range : program.named_data) add(PartKind::kNamedData, range);
  add(PartKind::kInstructions, program.tables);
  add(PartKind::kPadding, program.pte);
  add(PartKind::kBundle, {0, program.file.size()});
  return parts;
}

std::uint64_t external_bytes(const Program& program) {
  return sum_of(program.weights, [](const Weight& weight) { return weight.offset ? 0 : weight.bytes; });
}

std::uint64_t weight_file_bytes(const Program& program) {
  return sum_of(program.weight_files, &AttachedWeightFile::bytes) +
         sum_of(program.weights, [](const Weight& weight) { return weight.is_missing() ? weight.bytes : 0; });
}

std::uint64_t total_bytes(const Program& program) { return program.pte.bytes + weight_file_bytes(program); }

}  // namespace etinspect
