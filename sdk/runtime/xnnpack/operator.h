#ifndef TARE_SDK_RUNTIME_XNNPACK_OPERATOR_H_
#define TARE_SDK_RUNTIME_XNNPACK_OPERATOR_H_

#include <memory>

struct xnn_operator;

namespace tare::runtime::xnnpack {

struct DeleteOperator {
  void operator()(xnn_operator* op) const;
};
using Operator = std::unique_ptr<xnn_operator, DeleteOperator>;

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_OPERATOR_H_
