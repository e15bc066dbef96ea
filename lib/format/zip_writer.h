#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

namespace etinspect {

/// Writes a zip to a stream that can seek. Entries carry a fixed date, so equal content gives equal bytes.
class ZipWriter {
 public:
  struct Entry {
    bool deflated = false;
    /// Needed for an entry that may reach 4 GiB.
    bool zip64 = false;
  };

  explicit ZipWriter(std::ostream& out);

  void begin_entry(const std::string& name, Entry entry);
  void write(std::string_view bytes);
  void finish(const std::string& comment = "");

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace etinspect
