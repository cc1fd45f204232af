#ifndef TARE_CALIB_BASE_SPELLING_H_
#define TARE_CALIB_BASE_SPELLING_H_

#include <span>
#include <string>
#include <string_view>

namespace tare {

// " (did you mean 'b'?)", or nothing if no word is near.
std::string Guess(std::span<const std::string> valid, std::string_view found);

// For an error about the word `found`: "a, b, c (did you mean 'b'?)". The guess is
// left out if no word is near, and a long list is cut short.
std::string ListChoices(std::span<const std::string> valid, std::string_view found);

}  // namespace tare

#endif  // TARE_CALIB_BASE_SPELLING_H_
