/* Tare's runtime: runs a .tare model on this CPU. C99; tare_cc.h wraps it for C++.
 *
 * A model is immutable, and any number of threads may use it at once. A context
 * holds the memory for running a model, and serves one thread at a time.
 *
 * Inputs and outputs have the names, shapes and layout of the source model.
 * Buffers are row-major and of exact size: nothing is read or written past them.
 */
#ifndef TARE_SDK_RUNTIME_TARE_H_
#define TARE_SDK_RUNTIME_TARE_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tare_status {
  TARE_OK = 0,
  TARE_INVALID_ARGUMENT = 1,
  /* The file is no model, or is damaged. */
  TARE_INVALID_MODEL = 2,
  /* The model needs a newer runtime or the simulator, or the runtime a newer CPU. */
  TARE_UNSUPPORTED = 3,
  TARE_IO_ERROR = 4,
  TARE_OUT_OF_MEMORY = 5,
  TARE_INTERNAL = 6,
  TARE_SELF_TEST_FAILED = 7
} tare_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
const char* tare_last_error(void);

/* The instruction set that the int8 matrix kernels use here, such as "avx2". */
const char* tare_instruction_set(void);

/* Models */

typedef struct tare_model tare_model;

/* Maps the file and verifies it. While it is loaded, replace the file only by
 * renaming another over it. */
tare_status tare_model_load_file(const char* path, tare_model** model);

/* The bytes are not copied: they must start at a multiple of 8, and stay
 * unchanged until the model and all its contexts are freed. */
tare_status tare_model_load_memory(const void* bytes, size_t size, tare_model** model);

/* Its contexts stay usable. Does nothing with NULL. */
void tare_model_free(tare_model* model);

/* Contexts */

typedef struct tare_context tare_context;

/* `threads` includes the calling thread. The results do not depend on it. */
tare_status tare_context_create(const tare_model* model, size_t threads, tare_context** context);

/* Does nothing with NULL. */
void tare_context_free(tare_context* context);

typedef enum tare_type {
  /* Codes, one to a byte. */
  TARE_INT8 = 0,
  /* Real numbers. */
  TARE_FLOAT32 = 1
} tare_type;

/* An input or output. The context owns it and updates it when it is resized.
 * Later releases may append fields. */
typedef struct tare_tensor {
  const char* name;
  size_t rank;
  const size_t* shape;
  size_t element_count;
  /* The int8 code q stands for (q - zero_point) * scale. */
  float scale;
  int32_t zero_point;
  /* TARE_FLOAT32 next to a layer that was kept in float. It then has no codes. */
  tare_type type;
} tare_tensor;

/* In the source model's order. NULL for an index past the last. */
const tare_tensor* tare_context_input(const tare_context* context, size_t index);
const tare_tensor* tare_context_output(const tare_context* context, size_t index);

/* A named dimension of the inputs, such as "batch". `tare inspect` lists them. */
typedef struct tare_dimension {
  const char* name;
  size_t size;
} tare_dimension;

/* Changes the given dimensions and keeps the others. They start as they were for
 * one sample of the calibration data. Set the inputs again afterwards. Sizes that do
 * not fit the model leave the context as it was. */
tare_status tare_context_resize(tare_context* context, const tare_dimension* dimensions,
                                size_t count);

/* Checks that this CPU computes the model exactly, at the cost of about one run:
 * every layer must give the bytes that the simulator gave for a generated input.
 * Past a float layer, the outputs must be within their tolerance instead. Otherwise
 * returns TARE_SELF_TEST_FAILED, and the error names the first layer or output
 * that fails. Set the inputs again afterwards. */
tare_status tare_context_self_test(tare_context* context);

/* Running. These calls allocate nothing unless they fail.
 *
 * `type` is the buffer's. The tensor's own type is copied, and floats are converted
 * to or from codes. NaN is refused, and infinities saturate. */

/* `count` must be the tensor's element_count. An input holds until it is set again. */
tare_status tare_context_set_input(tare_context* context, const char* name, tare_type type,
                                   const void* elements, size_t count);

tare_status tare_context_run(tare_context* context);

/* Reads what the last run computed. */
tare_status tare_context_get_output(const tare_context* context, const char* name, tare_type type,
                                    void* elements, size_t count);

#ifdef __cplusplus
}
#endif

#endif /* TARE_SDK_RUNTIME_TARE_H_ */
