/* Loads a model and runs it once, and prints what that took as JSON, for the footprint suite. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tare/tare.h"

static void Check(tare_status status) {
  if (status == TARE_OK) return;
  fprintf(stderr, "%s\n", tare_last_error());
  exit(EXIT_FAILURE);
}

static double Milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Not getrusage, whose figure starts at the parent's. */
static long PeakResidentBytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) return 0;
  char line[256];
  long kibibytes = 0;
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, "VmHWM:", 6) == 0) kibibytes = strtol(line + 6, NULL, 10);
  }
  fclose(status);
  return kibibytes * 1024;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: footprint MODEL.tare\n");
    return EXIT_FAILURE;
  }
  /* One heap that only grows, so that its size is its peak, under an emulator too. */
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_TOP_PAD, 0);

  tare_model* model = NULL;
  tare_context* context = NULL;
  const double start = Milliseconds();
  Check(tare_model_load_file(argv[1], NULL, &model));
  const double loaded = Milliseconds();
  Check(tare_context_create(model, 1, &context));
  const double created = Milliseconds();
  Check(tare_context_self_test(context));

  printf(
      "{\"load_ms\": %f, \"context_ms\": %f, \"packed_weights\": %zu, \"arena\": %zu, "
      "\"peak_heap\": %zu, \"peak_resident\": %ld}\n",
      loaded - start, created - loaded, tare_model_packed_weight_bytes(model),
      tare_context_arena_bytes(context), mallinfo2().arena, PeakResidentBytes());
  tare_context_free(context);
  tare_model_free(model);
  return EXIT_SUCCESS;
}
