#include "format/npz.h"

#include <fmt/format.h>

#include "format/signature.h"
#include "format/zip_writer.h"

namespace etinspect {
namespace {

std::string npy_header(DType dtype, const Sizes& sizes) {
  constexpr std::size_t kPreamble = 10;
  constexpr std::size_t kAlignment = 64;
  std::string shape;
  for (const std::int64_t size : sizes) shape += fmt::format("{},", size);
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                                   info(dtype).numpy_code, shape);
  header.append(kAlignment - 1 - (kPreamble + header.size()) % kAlignment, ' ').append("\n");
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size() & 0xFFU) +
         static_cast<char>(header.size() >> 8U) + header;
}

void write_array(ZipWriter& zip, const Tensor& tensor) {
  const DType dtype = tensor.layout().dtype;
  const bool widens = info(dtype).numpy_code.empty();
  zip.write(npy_header(!widens                      ? dtype
                       : dtype == DType::kComplex32 ? DType::kComplex64
                                                    : DType::kFloat32,
                       tensor.layout().sizes));
  ElementReader reader(tensor);
  if (!widens) {
    for (std::string_view piece = reader.next_bytes(); !piece.empty(); piece = reader.next_bytes())
      zip.write(piece);
    return;
  }
  for (std::span<double> piece = reader.next(); !piece.empty(); piece = reader.next()) {
    const std::vector<float> floats(piece.begin(), piece.end());
    zip.write({reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float)});
  }
}

}  // namespace

void write_npz(std::ostream& out, const std::map<std::string, Tensor>& tensors) {
  constexpr std::uint64_t kElementsForZip64 = 1ULL << 27;
  ZipWriter zip(out);
  for (const auto& [name, tensor] : tensors) {
    zip.begin_entry(name + ".npy", {.zip64 = tensor.count() >= kElementsForZip64});
    write_array(zip, tensor);
  }
  zip.finish(std::string(kContainerComment));
}

}  // namespace etinspect
