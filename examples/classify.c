/* Classifies an image, and prints the best classes with their scores.
 *
 *   ./bazelw run //examples:classify -- "$PWD/model.tare" "$PWD/cat.ppm"
 *
 * The image is a binary PPM or PGM file of any size, which needs no decoder; an app would
 * pass a camera's frame. The model must have been calibrated with --preprocess or its
 * kin: the runtime then resizes and normalizes the pixels as calibration did.
 */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "tare/tare.h"

enum { kClassesShown = 5, kLongestSide = 32767 };

static void Fail(const char* subject, const char* reason) {
  fprintf(stderr, "%s: %s\n", subject, reason);
  exit(EXIT_FAILURE);
}

static void Check(tare_status status) {
  if (status != TARE_OK) Fail("classify", tare_last_error());
}

static void* Allocate(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (memory == NULL) Fail("classify", "out of memory");
  return memory;
}

/* The next number of the header, and the space after it. 0 if there is none. */
static size_t ReadNumber(FILE* file) {
  int c = getc(file);
  for (int in_comment = 0; c != EOF && (in_comment || c == '#' || isspace(c)); c = getc(file)) {
    in_comment = c == '#' || (in_comment && c != '\n');
  }
  size_t number = 0;
  for (; isdigit(c) && number <= kLongestSide; c = getc(file)) number = 10 * number + (c - '0');
  return isspace(c) && number <= kLongestSide ? number : 0;
}

/* The caller frees the pixels. */
static tare_image ReadImage(const char* path) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  const int kind = getc(file) == 'P' ? getc(file) : EOF;
  tare_image image = {.format = kind == '5' ? TARE_GREY : TARE_RGB};
  image.width = ReadNumber(file);
  image.height = ReadNumber(file);
  image.stride = image.width * (kind == '5' ? 1 : 3);
  if ((kind != '5' && kind != '6') || image.width == 0 || image.height == 0 ||
      ReadNumber(file) != 255) {
    Fail(path, "it is not a binary PPM or PGM file of 8 bits; convert it to one");
  }
  uint8_t* pixels = Allocate(image.height, image.stride);
  if (fread(pixels, image.stride, image.height, file) != image.height) {
    Fail(path, "it is cut short");
  }
  fclose(file);
  image.pixels = pixels;
  return image;
}

static void PrintBest(const float* scores, size_t count) {
  char* shown = Allocate(count, 1);
  for (size_t rank = 0; rank < count && rank < kClassesShown; ++rank) {
    size_t best = count;
    for (size_t i = 0; i < count; ++i) {
      if (!shown[i] && (best == count || scores[i] > scores[best])) best = i;
    }
    shown[best] = 1;
    printf("class %zu: %g\n", best, scores[best]);
  }
  free(shown);
}

int main(int argc, char** argv) {
  if (argc != 3) Fail("usage", "classify MODEL.tare IMAGE.ppm");

  /* Once, at start-up. */
  tare_model* model = NULL;
  tare_context* context = NULL;
  Check(tare_model_load_file(argv[1], /*options=*/NULL, &model));
  Check(tare_context_create(model, /*threads=*/1, &context));
  Check(tare_context_self_test(context));
  const tare_tensor* input = tare_context_input(context, 0);
  const tare_tensor* output = tare_context_output(context, 0);
  const size_t classes = output->element_count;
  float* scores = Allocate(classes, sizeof *scores);

  /* For each image. */
  const tare_image image = ReadImage(argv[2]);
  Check(tare_context_set_images(context, input->name, &image, 1, /*placements=*/NULL));
  Check(tare_context_run(context));
  Check(tare_context_get_output(context, output->name, TARE_FLOAT32, scores, classes));
  PrintBest(scores, classes);
  free((void*)image.pixels);

  free(scores);
  tare_context_free(context);
  tare_model_free(model);
  return EXIT_SUCCESS;
}
