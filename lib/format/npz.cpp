#include "format/npz.h"

#include <zip.h>

#include <memory>
#include <ostream>

#include "base/error.h"

namespace etinspect {
namespace {

zlib_filefunc64_def stream_functions(std::ostream& out) {
  zlib_filefunc64_def io{};
  io.opaque = &out;
  io.zopen64_file = [](void* stream, const void*, int) { return stream; };
  io.zwrite_file = [](void*, void* stream, const void* data, uLong count) -> uLong {
    return static_cast<std::ostream*>(stream)->write(static_cast<const char*>(data),
                                                     static_cast<std::streamsize>(count))
               ? count
               : 0;
  };
  io.ztell64_file = [](void*, void* stream) -> ZPOS64_T {
    return static_cast<std::ostream*>(stream)->tellp();
  };
  io.zseek64_file = [](void*, void* stream, ZPOS64_T offset, int origin) -> long {
    const auto from = origin == ZLIB_FILEFUNC_SEEK_SET   ? std::ios::beg
                      : origin == ZLIB_FILEFUNC_SEEK_CUR ? std::ios::cur
                                                         : std::ios::end;
    return static_cast<std::ostream*>(stream)->seekp(static_cast<std::streamoff>(offset), from) ? 0 : -1;
  };
  io.zclose_file = [](void*, void*) { return 0; };
  io.zerror_file = [](void*, void*) { return 0; };
  return io;
}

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

void check(int status) {
  if (status != ZIP_OK) fail("the archive cannot be written");
}

void write_array(zipFile zip, const Tensor& tensor) {
  const auto write = [&](std::string_view bytes) {
    check(zipWriteInFileInZip(zip, bytes.data(), static_cast<unsigned>(bytes.size())));
  };
  const DType dtype = tensor.layout().dtype;
  const bool widens = info(dtype).numpy_code.empty();
  write(npy_header(!widens                      ? dtype
                   : dtype == DType::kComplex32 ? DType::kComplex64
                                                : DType::kFloat32,
                   tensor.layout().sizes));
  ElementReader reader(tensor);
  if (!widens) {
    for (std::string_view piece = reader.next_bytes(); !piece.empty(); piece = reader.next_bytes())
      write(piece);
    return;
  }
  for (std::span<double> piece = reader.next(); !piece.empty(); piece = reader.next()) {
    const std::vector<float> floats(piece.begin(), piece.end());
    write({reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float)});
  }
}

}  // namespace

void write_npz(std::ostream& out, const std::map<std::string, Tensor>& tensors) {
  zlib_filefunc64_def io = stream_functions(out);
  const auto close = [](zipFile file) { return zipClose(file, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &io), close);
  if (!zip) throw std::bad_alloc();
  // A fixed date, so that the same values give the same bytes.
  zip_fileinfo entry{};
  entry.tmz_date.tm_mday = 1;
  entry.tmz_date.tm_year = 1980;
  for (const auto& [name, tensor] : tensors) {
    constexpr std::uint64_t kElementsForZip64 = 1ULL << 27;
    check(zipOpenNewFileInZip64(zip.get(), (name + ".npy").c_str(), &entry, nullptr, 0, nullptr, 0, nullptr,
                                0, 0, tensor.count() >= kElementsForZip64 ? 1 : 0));
    write_array(zip.get(), tensor);
    check(zipCloseFileInZip(zip.get()));
  }
  check(close(zip.release()));
}

}  // namespace etinspect
