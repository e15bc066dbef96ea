// An .npy file is "\x93NUMPY", a version, the length of a header, the header, and the data. The header is a
// Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "load/tensors/npz_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr std::string_view kLoneKey = "output_0";

std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  if (at == std::string_view::npos) fail("its header has no {}", key);
  return trim(header.substr(at + key.size() + 3));
}

Bytes byte_swapped(const Bytes& data, std::size_t width) {
  std::string swapped(data.view());
  for (std::size_t at = 0; at + width <= swapped.size(); at += width)
    std::reverse(&swapped[at], &swapped[at + width]);
  return Bytes(std::move(swapped));
}

}  // namespace

Tensor parse_npy(const Bytes& bytes) {
  ByteReader reader(bytes);
  if (reader.take(6) != "\x93NUMPY") fail("is not a NumPy array");
  const bool is_first_version = reader.take(2).front() == 1;
  const std::string_view header = reader.take(is_first_version ? reader.take_number<std::uint16_t>()
                                                               : reader.take_number<std::uint32_t>());

  std::string_view code = value_of(header, "descr");
  code = consume(code, "'") ? before(code, "'") : "structured";
  TensorLayout layout{code.size() > 1 ? dtype_from_text(&DTypeInfo::numpy_code, code.substr(1))
                                      : DType::kUnknown};
  if (layout.dtype == DType::kUnknown)
    fail("has dtype '{}', which is not a plain number", code.substr(0, 20));

  std::string_view shape = before(value_of(header, "shape"), ")");
  if (!consume(shape, "(")) fail("its shape is damaged");
  for (const std::string_view size : split(shape, ',')) {
    const auto number = parse_number<std::int64_t>(trim(size));
    if (!number && !trim(size).empty()) fail("its shape is damaged");
    if (number) layout.sizes.push_back(*number);
  }
  if (value_of(header, "fortran_order").starts_with("True")) {
    layout.strides = contiguous_strides({layout.sizes.rbegin(), layout.sizes.rend()});
    std::ranges::reverse(layout.strides);
  } else {
    layout.strides = contiguous_strides(layout.sizes);
  }
  const Bytes data = reader.take_bytes(reader.remaining());
  const std::size_t part = info(layout.dtype).bytes / (code[1] == 'c' ? 2 : 1);
  return {std::move(layout), code.starts_with('>') ? byte_swapped(data, part) : data};
}

NpzReader::NpzReader(std::string name, const Bytes& file) : name_(std::move(name)) {
  within(name_, [&] {
    if (is_zip(file.view())) {
      archive_.emplace(file);
    } else {
      lone_ = parse_npy(file);
    }
  });
  if (keys().empty()) fail("{}: is a zip archive without NumPy arrays; write it with numpy.savez", name_);
}

std::vector<std::string> NpzReader::keys() const {
  if (!archive_) return {std::string(kLoneKey)};
  std::vector<std::string> keys;
  for (const std::string& entry : archive_->names()) {
    if (entry.ends_with(kSuffix)) keys.push_back(entry.substr(0, entry.size() - kSuffix.size()));
  }
  return keys;
}

std::optional<Tensor> NpzReader::find(const std::string& key) const {
  if (!archive_) return key == kLoneKey ? lone_ : std::nullopt;
  const std::string entry = key + std::string(kSuffix);
  if (!archive_->has(entry)) return std::nullopt;
  return within(name_, [&] {
    const Bytes bytes = archive_->read(entry);
    return within(entry, [&] { return parse_npy(bytes); });
  });
}

}  // namespace etinspect
