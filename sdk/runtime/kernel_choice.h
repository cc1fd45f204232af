// Which row of kernel_table.h a layer needs. That does not depend on the CPU, so the build can ask.
#ifndef TARE_SDK_RUNTIME_KERNEL_CHOICE_H_
#define TARE_SDK_RUNTIME_KERNEL_CHOICE_H_

#include <span>

#include "sdk/format/reader.h"

namespace tare::runtime {

struct KernelRow {
  const char* name;
  schema::Op op;
  bool (*matches)(const format::Layer& layer);
};

// In the table's order.
std::span<const KernelRow> KernelRows();

// An element of KernelRows(). The layer must have been verified.
const KernelRow& ChooseKernel(const format::Layer& layer);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_KERNEL_CHOICE_H_
