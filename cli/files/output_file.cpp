#include "cli/files/output_file.h"

#include <cerrno>
#include <random>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text.h"

namespace etinspect {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, int cause) {
  fail("{}: cannot be written: {}", path, lower(std::generic_category().message(cause == 0 ? EIO : cause)));
}

/// Renaming onto a symbolic link would replace the link, even one whose file does not exist yet.
fs::path behind_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::error_code problem;
  fs::path target = fs::absolute(path);
  for (int links = 0; fs::is_symlink(target, problem); ++links) {
    if (links == kMostLinks) fail_to_write(path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target);
  }
  target = fs::weakly_canonical(target, problem);
  if (problem) fail_to_write(path, problem.default_error_condition().value());
  return target;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(path_) {
  std::error_code missing;
  const fs::file_status status = fs::status(target_, missing);
  const bool names_stream = os::names_stream(path_);
  if (!names_stream && (!fs::exists(status) || fs::is_regular_file(status))) {
    // Renaming would replace a read-only file too.
    if (fs::exists(status) && !std::ofstream(target_, std::ios::app)) fail_to_write(path_, errno);
    target_ = behind_links(path_);
    temporary_ = fmt::format("{}.{}.part", target_.string(), std::random_device()());
  }
  stream_.open(temporary_.empty() ? path_ : temporary_,
               std::ios::binary | (names_stream ? std::ios::app : std::ios::trunc));
  if (!stream_) fail_to_write(path_, errno);
  if (!temporary_.empty() && fs::exists(status)) fs::permissions(temporary_, status.permissions(), missing);
}

OutputFile::~OutputFile() {
  // Windows removes no file that is open.
  stream_.close();
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::close() {
  if (stream_.is_open()) stream_.close();
  if (!stream_) fail_to_write(path_, errno);
}

void OutputFile::commit() {
  close();
  std::error_code problem;
  if (!temporary_.empty()) fs::rename(temporary_, target_, problem);
  if (problem) fail_to_write(path_, problem.default_error_condition().value());
  temporary_.clear();
}

}  // namespace etinspect
