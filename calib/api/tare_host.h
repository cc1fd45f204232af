// Tare on the host, for C++ programs. docs/reference/host-api.md is the manual.
#ifndef TARE_CALIB_API_TARE_HOST_H_
#define TARE_CALIB_API_TARE_HOST_H_

#include "calib/api/commands.h"  // IWYU pragma: export
#include "calib/api/models.h"    // IWYU pragma: export

#endif  // TARE_CALIB_API_TARE_HOST_H_
