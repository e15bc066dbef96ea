#include "format/zip_writer.h"

#include <zip.h>

#include <ostream>

#include "base/error.h"

namespace etinspect {
namespace {

void check_zip(int status) {
  if (status != ZIP_OK) fail("the archive cannot be written; it needs a regular file");
}

}  // namespace

ZipWriter::ZipWriter(std::ostream& out) : handle_(nullptr, [](void* zip) { return zipClose(zip, nullptr); }) {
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
  handle_.reset(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &io));
  if (!handle_) throw std::bad_alloc();
}

void ZipWriter::begin_entry(const std::string& name, Entry entry) {
  zip_fileinfo details{};
  details.tmz_date.tm_mday = 1;
  details.tmz_date.tm_year = 1980;
  check_zip(zipOpenNewFileInZip64(handle_.get(), name.c_str(), &details, nullptr, 0, nullptr, 0, nullptr,
                                  entry.deflated ? Z_DEFLATED : 0, entry.deflated ? Z_BEST_SPEED : 0,
                                  entry.zip64 ? 1 : 0));
}

void ZipWriter::write(std::string_view bytes) {
  if (!bytes.empty())
    check_zip(zipWriteInFileInZip(handle_.get(), bytes.data(), static_cast<unsigned>(bytes.size())));
}

void ZipWriter::finish(const std::string& comment) {
  check_zip(zipClose(handle_.release(), comment.c_str()));
}

}  // namespace etinspect
