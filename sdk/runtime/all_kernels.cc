#include "sdk/runtime/link_kernels.h"

TARE_KERNELS(TARE_LINK)
TARE_PARTS(TARE_LINK)
