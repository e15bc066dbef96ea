#include "gate/diff_rows.h"

#include <fmt/format.h>
#include <unordered_map>

namespace etinspect {
namespace {

std::vector<std::pair<DiffRow, TimeSum>> named_sums(const Group& group, const std::optional<RollUp>& rollup,
                                                    bool by_symbol) {
  std::vector<std::pair<DiffRow, TimeSum>> sums;
  if (rollup) {
    for (const Bucket& bucket : roll_up(group, *rollup)) {
      const auto key_if = [&](By by) {
        return bucket.key.is_symbol && rollup->by == by ? std::optional(bucket.key.text) : std::nullopt;
      };
      if (!bucket.parts.empty())
        sums.emplace_back(DiffRow{bucket.key.text, key_if(By::kModule), key_if(By::kOp)}, bucket);
    }
    return sums;
  }
  std::unordered_map<std::string, int> seen;
  for (const Work& work : group.work) {
    std::string key = work.identity(by_symbol);
    if (const int occurrence = ++seen[key]; occurrence > 1) key += fmt::format(" #{}", occurrence);
    sums.emplace_back(DiffRow{key, work.row().symbol.module, work.place.op, work.row().symbol.source}, work);
  }
  return sums;
}

}  // namespace

std::vector<WorkPair> pair_work(const Group& base, const Group& changed, const std::optional<RollUp>& rollup,
                                bool by_symbol) {
  std::vector<WorkPair> pairs;
  std::unordered_map<std::string, std::size_t> positions;
  for (auto& [row, sum] : named_sums(changed, rollup, by_symbol)) {
    positions.emplace(row.key, pairs.size());
    pairs.push_back({std::move(row), std::nullopt, std::move(sum)});
  }
  for (auto& [row, sum] : named_sums(base, rollup, by_symbol)) {
    const auto [entry, is_new] = positions.try_emplace(row.key, pairs.size());
    if (is_new) pairs.push_back({std::move(row)});
    pairs[entry->second].base = std::move(sum);
  }
  return pairs;
}

}  // namespace etinspect
