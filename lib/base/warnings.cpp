#include "base/warnings.h"

#include <algorithm>

namespace etinspect {

void Warnings::add(std::string_view code, std::string message) {
  constexpr int kMostPerCode = 4;
  int same_code = 0;
  for (const Warning& earlier : warnings_) {
    if (earlier.code == code && (earlier.message == message || ++same_code == kMostPerCode)) return;
  }
  warnings_.push_back({code, std::move(message)});
}

void Warnings::add_all(const Warnings& others) {
  for (const Warning& other : others.all()) add(other.code, other.message);
}

const Warning* Warnings::find(std::string_view code) const {
  const auto found = std::ranges::find(warnings_, code, &Warning::code);
  return found == warnings_.end() ? nullptr : &*found;
}

}  // namespace etinspect
