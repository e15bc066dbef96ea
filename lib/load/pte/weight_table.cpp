#include "load/pte/weight_table.h"

#include "base/error.h"
#include "base/limits.h"

namespace etinspect {

void WeightTable::add_named_data(std::string_view key, std::string_view data) {
  named_data_.emplace(key, data);
  program_.named_data.push_back(range_of(data));
}

WeightId WeightTable::stored(Weight weight, std::string_view data) {
  const FileRange range = range_of(part_of(data, 0, weight.bytes, "a weight"));
  weight.offset = range.offset;
  const auto [entry, is_new] = stored_.try_emplace({range.offset, range.bytes});
  if (is_new) entry->second = add(std::move(weight));
  return entry->second;
}

WeightId WeightTable::named(Weight weight) {
  const auto found = named_data_.find(weight.key);
  return found == named_data_.end() ? external(std::move(weight)) : stored(std::move(weight), found->second);
}

WeightId WeightTable::external(Weight weight) {
  if (weight.bytes > limits::kPlannedBytes) fail("a weight is over 16 TiB, the limit");
  const auto [entry, is_new] = external_.try_emplace(weight.key);
  if (is_new) entry->second = add(std::move(weight));
  return entry->second;
}

std::string_view WeightTable::named_data(std::string_view key) const {
  const auto found = named_data_.find(key);
  return found == named_data_.end() ? std::string_view() : found->second;
}

FileRange WeightTable::range_of(std::string_view data) const {
  // Empty data has no position: the writer may have left the list out of the file.
  if (data.empty()) return {};
  return {static_cast<std::uint64_t>(data.data() - program_.file.view().data()), data.size()};
}

WeightId WeightTable::add(Weight weight) {
  program_.weights.push_back(std::move(weight));
  return static_cast<WeightId>(program_.weights.size() - 1);
}

std::string_view part_of(std::string_view whole, std::uint64_t offset, std::optional<std::uint64_t> bytes,
                         std::string_view what) {
  if (offset > whole.size() || bytes.value_or(0) > whole.size() - offset)
    fail("damaged: {} reaches past the {} bytes that hold it", what, whole.size());
  return whole.substr(offset, bytes.value_or(std::string_view::npos));
}

}  // namespace etinspect
