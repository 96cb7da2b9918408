// A layer: a product or a convolution, and what follows it for each element of the result.
#ifndef TAILRACE_LAYER_H_
#define TAILRACE_LAYER_H_

#include <stdint.h>

enum { BY_ROWS, BY_COLUMNS, BY_PANELS };
enum { LINEAR, RELU, RELU6, SWISH, GELU };

// The fields of `Geometry` in _layers.py, in their order. A product of matrices is a convolution
// of one image with one row, by a 1x1 filter.
typedef struct {
  int64_t images, height, width, channels;  // Of the input.
  int64_t out_height, out_width, filters;
  int64_t size_y, size_x, depth;  // A filter reads `depth` numbers at each place.
  int64_t stride_y, stride_x, rate_y, rate_x, pad_y, pad_x;
  int64_t image_step, step;  // From an image to the next, and from one of those numbers.
  int64_t batches;  // Products, each with factors of its own.
  int64_t is_depthwise, is_transposed, weight_order;
  int64_t activation, has_bias, has_scale, has_shift, has_residual;
} Geometry;

// out = activation((product(x, weights) + bias) * scale + shift + residual), where the last four
// may be null. With no activation, `out` may be the residual.
typedef struct {
  Geometry g;
  const float *x, *weights, *bias, *scale, *shift, *residual;
  float* out;
  // Set by `plan`.
  int64_t tasks, groups, group_width, chunks, chunk_rows, block_depth;
} Layer;

// Cuts a layer into `tasks`, which may run in any order and at once.
void plan(Layer* layer, int64_t threads);
// `*packed` starts as -1, and lets a thread keep weights from one of a layer's tasks to the next.
void run_task(const Layer* layer, int64_t task, int64_t* packed);

// Has `count` other threads each call `join` with `work`, sooner or later.
typedef void Post(void* context, void* work, int64_t count);
void join(void* work);
// Runs a layer on this thread, and on those that `post` finds. `arrays` are the result, and then
// those of the operands that are there, in the order above.
void share(const Geometry* geometry, float** arrays, Post* post, void* context);

#define EXPORT __attribute__((visibility("default")))
// To be called once, before any layer.
EXPORT void tailrace_start(int64_t threads);
// `share`, with this library's own threads.
EXPORT void tailrace_run(const Geometry* geometry, float** arrays);

#endif
