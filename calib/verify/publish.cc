#include "calib/verify/publish.h"

#include "calib/verify/runtime_context.h"
#include "calib/verify/self_test.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"

namespace tare {

Result<std::vector<std::byte>> Publish(Graph frozen) {
  if (IsSimulateOnly(frozen)) return Serialize(frozen);
  TARE_RETURN_IF_ERROR(AddSelfTest(frozen));
  TARE_ASSIGN_OR_RETURN(std::vector<std::byte> file, Serialize(frozen));
  TARE_ASSIGN_OR_RETURN(Context context,
                        At("the quantized model", CreateContext(file, /*threads=*/1)));
  TARE_RETURN_IF_ERROR(context.SelfTest());
  return file;
}

}  // namespace tare
