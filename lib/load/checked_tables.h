// Helpers for reading a flatbuffer that may be damaged. They check what the FlatBuffers verifier does not:
// indices, required tables, and how much data is copied out.
#pragma once

#include <flatbuffers/flatbuffers.h>
#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "model/tensor.h"

namespace etinspect {

/// A verifier whose limit on tables grows with the file, since the library's default of a million refuses
/// real dumps. Alignment is not checked: it is relative to a size prefix that may be gone, and nothing here
/// relies on it.
inline flatbuffers::Verifier verifier_of(std::string_view bytes) {
  constexpr flatbuffers::uoffset_t kDepth = 16;
  const auto tables = static_cast<flatbuffers::uoffset_t>(bytes.size() / limits::kBytesPerTable + 1);
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), kDepth, tables, false};
}

/// Verifies a whole flatbuffer, whatever its identifier. `what` names it in the error.
template <typename Root>
const Root& verified_root(std::string_view bytes, std::string_view what) {
  // Weights may make the file larger than the verifier accepts, but the tables lie within the first 2 GiB.
  bytes = bytes.substr(0, limits::kDumpBytes);
  flatbuffers::Verifier verifier = verifier_of(bytes);
  if (bytes.size() < 12 || !verifier.VerifyBuffer<Root>(nullptr)) {
    fail(
        "damaged or truncated: {} points outside itself, or repeats tables beyond the limit of one per {} "
        "bytes",
        what, limits::kBytesPerTable);
  }
  return *flatbuffers::GetRoot<Root>(bytes.data());
}

/// The list, or an empty one if the writer left it out.
template <typename Item>
const flatbuffers::Vector<Item>& items_of(const flatbuffers::Vector<Item>* list) {
  alignas(std::uint64_t) static constexpr std::array<char, sizeof(std::uint64_t)> kEmpty{};
  return list != nullptr ? *list : *reinterpret_cast<const flatbuffers::Vector<Item>*>(kEmpty.data());
}

/// Fails unless `index` is below `count`. `what` is such as "segment".
inline std::uint32_t checked_index(std::integral auto index, std::size_t count, std::string_view what) {
  if (std::cmp_less(index, 0) || std::cmp_greater_equal(index, count))
    fail("damaged: it names {} {}, and has only {}", what, index, count);
  return static_cast<std::uint32_t>(index);
}

template <typename Item>
auto item_at(const flatbuffers::Vector<Item>* list, std::integral auto index, std::string_view what) {
  return items_of(list).Get(checked_index(index, items_of(list).size(), what));
}

/// Fails if a table is missing that the format requires. The verifier treats every field as optional.
template <typename Table>
const Table& required(const Table* table, std::string_view what) {
  if (table == nullptr) fail("damaged: {} is missing", what);
  return *table;
}

template <typename Item>
std::string_view bytes_of(const flatbuffers::Vector<Item>& list) {
  return {reinterpret_cast<const char*>(list.Data()), list.size() * sizeof(Item)};
}

/// The size of a tensor whose elements take `bits` each. Fails on one that no device could hold.
inline std::uint64_t tensor_bytes(const Sizes& shape, std::uint64_t bits) {
  const std::uint64_t bytes = (element_count(shape) * bits + 7) / 8;
  if (bytes > limits::kPlannedBytes) fail("a tensor is over 16 TiB, the limit");
  return bytes;
}

/// A budget of bytes that may be copied out of a flatbuffer. Many tables can point at one long list or
/// string, so a small file could otherwise take any amount of memory. Every call spends from the budget, and
/// fails once the budget is used up.
class CopyAllowance {
 public:
  explicit CopyAllowance(std::size_t table_bytes) : left_(table_bytes * limits::kUnsharedRatio) {}

  void spend(std::size_t bytes) {
    if (bytes > left_)
      fail("repeats its own data beyond the limit of {} times its size", limits::kUnsharedRatio);
    left_ -= bytes;
  }

  /// Spends the list's size in bytes, and returns the list. A missing list is empty.
  template <typename Item>
  const flatbuffers::Vector<Item>& list(const flatbuffers::Vector<Item>* items) {
    spend(items_of(items).size() * sizeof(Item));
    return items_of(items);
  }

  /// Spends the string's length, and returns the string. A missing string is empty.
  std::string_view text(const flatbuffers::String* string) { return bytes_of(list<char>(string)); }

 private:
  std::size_t left_;
};

}  // namespace etinspect
