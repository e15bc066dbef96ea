#include "profile/buckets.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace etinspect {
namespace {

const Row* kernel_inside(const Block& block, const Row& row) {
  if (row.kind != Kind::kOperator) return nullptr;
  const auto kernel = std::ranges::find_if(row.children, [&](std::size_t child) {
    return block.rows[child].kind == Kind::kKernel && block.rows[child].summed;
  });
  return kernel == row.children.end() ? nullptr : &block.rows[*kernel];
}

/// Gathers the chosen rows of all blocks by event. Blocks of one method differ only in the branches taken.
std::vector<Bucket> gather(const Group& group, bool summed) {
  constexpr EventId kRuntime = ~EventId{0};
  std::vector<Bucket> buckets;
  std::unordered_map<EventId, std::size_t> positions;
  for (const Block* block : group.blocks) {
    for (const Row& row : block->rows) {
      if (row.summed != summed || (!summed && row.kind != Kind::kBackend)) continue;
      const Row* kernel = kernel_inside(*block, row);
      const EventId event = is_runtime(row) ? kRuntime : (kernel != nullptr ? *kernel : row).column->event;
      const auto [entry, is_new] = positions.try_emplace(event, buckets.size());
      if (is_new) buckets.emplace_back();
      std::vector<Part>& parts = buckets[entry->second].parts;
      parts.push_back({block, &row});
      if (row.kind == Kind::kKernel && parts.front().row->kind == Kind::kOperator)
        std::swap(parts.front(), parts.back());
    }
  }
  for (Bucket& bucket : buckets) total_up(bucket, group);
  std::ranges::stable_sort(buckets, {},
                           [](const Bucket& bucket) { return bucket.parts.front().row->event->instruction; });
  return buckets;
}

}  // namespace

void total_up(Bucket& bucket, const Group& group) {
  double ticks = 0;
  double innermost_calls = 0;
  double all_calls = 0;
  for (const Part& part : bucket.parts) {
    const Row& row = *part.row;
    ticks += row.summed ? row.self_ticks : row.total_ticks;
    all_calls += row.total_calls;
    const bool is_wrapper =
        std::ranges::any_of(row.children, [&](std::size_t child) { return part.block->rows[child].summed; });
    innermost_calls += is_wrapper ? 0 : row.total_calls;
  }
  const auto runs = static_cast<double>(group.runs.size());
  bucket.self = ticks / runs;
  // A wrapper and what it wraps are one call.
  bucket.calls = (innermost_calls > 0 ? innermost_calls : all_calls) / runs;
}

std::vector<double> ticks_per_run(const Bucket& bucket, const Group& group) {
  std::vector<double> ticks(group.runs.size());
  for (const Part& part : bucket.parts) {
    const std::vector<std::size_t>& positions = group.positions.at(part.block);
    const std::vector<double> own = part.block->self_ticks_per_run(*part.row);
    for (std::size_t i = 0; i < own.size(); ++i) ticks[positions[i]] += own[i];
  }
  return ticks;
}

std::vector<Bucket> pieces_of_work(const Group& group) { return gather(group, true); }
std::vector<Bucket> own_clock_events(const Group& group) { return gather(group, false); }

const Symbol& nearest_symbol(const Part& part) {
  const Row* row = part.row;
  while (row->symbol.link == Link::kNone && row->reading.remark == Remark::kNone && row->parent &&
         (row->kind == Kind::kBackend || row->kind == Kind::kOther)) {
    row = &part.block->rows[*row->parent];
  }
  return row->symbol;
}

std::string plain_name(const Row& row) {
  std::string_view name = row.label();
  consume(name, "native_call_");
  if (const std::size_t mark = name.rfind(" #");
      mark != std::string_view::npos && all_digits(name.substr(mark + 2))) {
    name = name.substr(0, mark);
  }
  return std::string(name);
}

}  // namespace etinspect
