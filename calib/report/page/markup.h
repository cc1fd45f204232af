#ifndef TARE_CALIB_REPORT_PAGE_MARKUP_H_
#define TARE_CALIB_REPORT_PAGE_MARKUP_H_

#include <string>
#include <string_view>

// Small pieces of HTML.
namespace tare::page {

// Whatever the text holds, it stays text, in an element or in a quoted attribute.
std::string Escape(std::string_view text);

// Three digits, without an exponent where that is shorter.
std::string Short(double number);

}  // namespace tare::page

#endif  // TARE_CALIB_REPORT_PAGE_MARKUP_H_
