// GoogleTest support for Status and Result.
#ifndef TARE_TESTS_SUPPORT_RESULTS_H_
#define TARE_TESTS_SUPPORT_RESULTS_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "sdk/base/status.h"

namespace tare {

// Fails the test and leaves it, even from within a helper.
inline void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

// EXPECT_THAT(ErrorOf(Load(path)), HasSubstr("is empty"));
inline std::string ErrorOf(const Status& status) {
  return status.ok() ? "(no error)" : status.message();
}

template <typename T>
std::string ErrorOf(const Result<T>& result) {
  return ErrorOf(result.status());
}

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_RESULTS_H_
