// Products and convolutions of float32, with the channels last.
//
// The result is made in tiles that stay in registers. A tile reads its rows of the input where
// they lie, so no window is unfolded, and its weights from a panel that is as wide as itself.
#include <stddef.h>

#include "vectors.h"

enum {
  LINE = 16,  // Numbers in a line of the cache.
  ROWS = 6,
  PANEL = LANES * VECTORS,
  MAX_DEPTH = 1152,             // Of the weights that are packed at once.
  MAX_PLACES = 32,              // Of a window, among those.
  SCRATCH = 2048 * PANEL,       // Packed weights, which should leave room in the second cache.
  BAND = 48,                    // Rows of a transposed input that are gathered at once.
  LEAST_TASK = 1 << 17,         // Multiplications that are worth handing to another thread.
};

static const float zeros[MAX_DEPTH];
static __thread Vector scratch[SCRATCH / LANES], band[MAX_DEPTH * BAND / LANES];

INLINE int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int64_t parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

// Part of the result, whose first element is at `offset`.
typedef struct {
  int64_t offset, column, rows, columns;
} Place;

INLINE void finish_as(int activation, const Layer* l, const Vector* sums, int64_t pitch, Place p) {
  const float *bias = l->bias, *scale = l->scale, *shift = l->shift, *residual = l->residual;
  float* out = l->out;
  int64_t filters = l->g.filters;
  for (int64_t c = 0; c < p.columns; c += LANES) {
    int64_t count = min(p.columns - c, LANES);
    Vector first_term = bias ? load_some(bias + p.column + c, count) : splat(0);
    Vector factor = scale ? load_some(scale + p.column + c, count) : splat(1);
    Vector term = shift ? load_some(shift + p.column + c, count) : splat(0);
    for (int64_t r = 0, at = p.offset + c; r < p.rows; r++, at += filters) {
      Vector y = (sums[r * pitch + c / LANES] + first_term) * factor + term;
      if (residual) y += load_some(residual + at, count);
      store_some(out + at, activate(activation, y), count);
    }
  }
}

// Has the lines that `finish` will touch on their way while their sums are made.
INLINE void fetch_results(const Layer* l, Place p) {
  for (int64_t r = 0, at = p.offset; r < p.rows; r++, at += l->g.filters)
    for (int64_t c = 0; c < p.columns; c += LINE) {
      __builtin_prefetch(l->out + at + c, 1, 2);
      if (l->residual) __builtin_prefetch(l->residual + at + c, 0, 2);
    }
}

static void finish(const Layer* l, const Vector* sums, int64_t pitch, Place p) {
  switch (l->g.activation) {
    case RELU: return finish_as(RELU, l, sums, pitch, p);
    case RELU6: return finish_as(RELU6, l, sums, pitch, p);
    case SWISH: return finish_as(SWISH, l, sums, pitch, p);
    case GELU: return finish_as(GELU, l, sums, pitch, p);
    default: return finish_as(LINEAR, l, sums, pitch, p);
  }
}

// For each row of a tile, `length` numbers of the input, `step` apart.
typedef int64_t PerRow __attribute__((vector_size(64)));
typedef struct {
  union {
    const float* rows[ROWS];
    PerRow addresses;
  };
  int64_t length;
} Run;

typedef struct {
  const Run* runs;
  int64_t count, step;
  const float *panel, *ahead;  // `ahead` is fetched meanwhile, a line for each row of the panel.
  int64_t pitch, ahead_pitch;
} Factors;

INLINE void multiply_as(int rows, int vectors, const Factors* f, Vector* sums) {
  Vector total[ROWS][VECTORS] = {};
  const float *weights = f->panel, *ahead = f->ahead;
  int64_t step = f->step, pitch = f->pitch, ahead_pitch = f->ahead_pitch;
  for (const Run* run = f->runs; run < f->runs + f->count; run++) {
#pragma GCC unroll 2
    for (int64_t k = 0, end = run->length * step; k < end; k += step) {
      Vector w[VECTORS];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) w[v] = load(weights + v * LANES);
      __builtin_prefetch(ahead, 0, 2);
      weights += pitch, ahead += ahead_pitch;
#pragma GCC unroll 6
      for (int r = 0; r < rows; r++) {
        Vector number = splat(run->rows[r][k]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) total[r][v] += number * w[v];
      }
    }
  }
#pragma GCC unroll 6
  for (int r = 0; r < rows; r++)
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) sums[r * VECTORS + v] = total[r][v];
}

INLINE void multiply_rows(int rows, int64_t vectors, const Factors* f, Vector* sums) {
  if (vectors == 1) multiply_as(rows, 1, f, sums);
  else if (vectors == VECTORS) multiply_as(rows, VECTORS, f, sums);
  else if (VECTORS > 2 && vectors == 2) multiply_as(rows, 2, f, sums);
  else if (VECTORS > 2) multiply_as(rows, VECTORS - 1, f, sums);
}

__attribute__((noinline)) static void multiply(Place p, const Factors* f, Vector* sums) {
  int64_t vectors = parts(p.columns, LANES);
  if (p.rows > 4) multiply_rows(ROWS, vectors, f, sums);
  else if (p.rows > 2) multiply_rows(4, vectors, f, sums);
  else if (p.rows > 1) multiply_rows(2, vectors, f, sums);
  else multiply_rows(1, vectors, f, sums);
}

// The runs that make up the range [start, end) of the filter, for the results from `row` on.
static int64_t find_runs(const Geometry* g, const float* x, int64_t row, int64_t rows,
                         int64_t start, int64_t end, Run* runs) {
  if (g->size_y * g->size_x * g->out_height * g->images * g->stride_x * g->step == 1 &&
      g->width == g->out_width && !g->pad_y && !g->pad_x) {
    for (int64_t r = 0; r < ROWS; r++)
      runs->rows[r] = x + (row + min(r, rows - 1)) * g->channels + start;
    runs->length = end - start;
    return 1;
  }
  PerRow tops = {}, lefts = {}, origins = {};
  int64_t count = 0, line = row / g->out_width, column = row % g->out_width;
  int64_t image = line / g->out_height, y = line % g->out_height;
  for (int64_t r = 0; r < ROWS; r++) {
    tops[r] = y * g->stride_y - g->pad_y, lefts[r] = column * g->stride_x - g->pad_x;
    origins[r] = image * g->image_step + (tops[r] * g->width + lefts[r]) * g->channels;
    if (r + 1 < rows && ++column == g->out_width && (column = 0, ++y == g->out_height))
      y = 0, image++;
  }
  int64_t place = start / g->depth, skip = start % g->depth;
  for (int64_t i = place / g->size_x, j = place % g->size_x; start < end; skip = 0) {
    int64_t down = i * g->rate_y, across = j * g->rate_x;
    int64_t offset = (down * g->width + across) * g->channels + skip * g->step;
    PerRow is_inside = (tops >= -down) & (tops < g->height - down) & (lefts >= -across) &
                       (lefts < g->width - across);
    PerRow addresses = (origins + offset) * (int64_t)sizeof(float) + (int64_t)x;
    runs[count].addresses = (addresses & is_inside) | ((int64_t)zeros & ~is_inside);
    start += runs[count++].length = min(g->depth - skip, end - start);
    if (++j == g->size_x) j = 0, i++;
  }
  return count;
}

// The one run of a transposed input. Where it lies, its numbers are so far apart that they would
// compete for a few places in the cache, so they are gathered for several tiles at once.
static int64_t gather_run(const Geometry* g, const float* x, int64_t row, int64_t within,
                          int64_t start, int64_t end, Run* run) {
  for (int64_t k = start; k < end && !within; k++)
    for (int64_t r = 0; r < BAND; r += LANES) {
      const float* from = x + k * g->width + row + r;
      __builtin_prefetch(from + 8 * g->width);
      band[((k - start) * BAND + r) / LANES] = load_some(from, max(min(g->width - row - r, LANES), 0));
    }
  for (int64_t r = 0; r < ROWS; r++) run->rows[r] = (float*)band + within + r;
  run->length = end - start;
  return 1;
}

// Copies the weights of rows [start, end) and columns [left, right) into panels in `scratch`.
static void pack(const Geometry* g, const float* weights, int64_t start, int64_t end, int64_t left,
                 int64_t right) {
  int64_t depth = end - start, whole = g->size_y * g->size_x * g->depth;
  float* to = (float*)scratch;
  if (g->weight_order == BY_ROWS) {
    for (int64_t k = 0; k < depth; k++) {
      const float* from = weights + (start + k) * g->filters + left;
      for (int64_t c = 0; c < right - left; c += LANES) {
        __builtin_prefetch(from + 8 * g->filters + c);
        store(to + (c / PANEL * depth + k) * PANEL + c % PANEL,
              load_some(from + c, min(right - left - c, LANES)));
      }
    }
    return;
  }
  for (int64_t c = 0; c < right - left; c += LANES) {
    for (int64_t k = 0; k < depth; k += LANES) {
      Vector square[LANES];
      int64_t count = min(depth - k, LANES);
      for (int64_t i = 0; i < LANES; i++)
        square[i] = left + c + i < right
                        ? load_some(weights + (left + c + i) * whole + start + k, count)
                        : splat(0);
      transpose(square);
      for (int64_t i = 0; i < count; i++)
        store(to + (c / PANEL * depth + k + i) * PANEL + c % PANEL, square[i]);
    }
  }
}

static void dense(const Layer* l, int64_t task, int64_t* packed) {
  const Geometry* g = &l->g;
  int64_t rows = g->images * g->out_height * g->out_width, whole = g->size_y * g->size_x * g->depth;
  int64_t group = task / l->chunks, batch = group / l->groups;
  int64_t left = group % l->groups * l->group_width, right = min(left + l->group_width, g->filters);
  int64_t top = task % l->chunks * l->chunk_rows, bottom = min(top + l->chunk_rows, rows);
  const float* x = l->x + batch * rows * g->channels;
  const float* weights = l->weights + batch * whole * g->filters;
  int is_laid_out = g->weight_order == BY_PANELS;
  int is_direct = g->weight_order == BY_ROWS && (rows <= ROWS || g->filters <= PANEL) &&
                  (right - left) % LANES == 0;
  Layer unshifted = *l;
  unshifted.bias = unshifted.shift = NULL;
  Run runs[MAX_PLACES + 1];
  Vector sums[ROWS * VECTORS];
  for (int64_t start = 0, end; start < whole; start = end) {
    end = min(start + l->block_depth, whole);
    if (!is_laid_out && !is_direct && (*packed != group || l->block_depth < whole))
      pack(g, weights, start, end, left, right), *packed = group;
    for (int64_t row = top; row < bottom; row += ROWS) {
      Place p = {.rows = min(bottom - row, ROWS)};
      Factors f = {runs};
      f.count = g->is_transposed ? gather_run(g, x, row, (row - top) % BAND, start, end, runs)
                                 : find_runs(g, x, row, p.rows, start, end, runs);
      f.step = g->is_transposed ? BAND : g->step, f.pitch = is_direct ? g->filters : PANEL;
      for (p.column = left; p.column < right; p.column += PANEL) {
        p.columns = min(right - p.column, PANEL);
        p.offset = (batch * rows + row) * g->filters + p.column;
        f.panel = is_laid_out ? weights + p.column * whole + start * PANEL
                  : is_direct ? weights + start * g->filters + p.column
                              : (float*)scratch + (p.column - left) * (end - start);
        // The first tiles fetch the weights that come next, which are likely still in memory.
        int64_t line = (row - top) / ROWS * LINE;
        f.ahead = zeros, f.ahead_pitch = 0;
        if (is_laid_out && line < PANEL) {
          f.ahead = f.panel + (end < whole ? (end - start) * PANEL
                                           : (right - left) * whole - start * PANEL);
          f.ahead += line * (end - start), f.ahead_pitch = LINE;
        } else if (p.column == left && whole == g->channels && end - start == whole) {
          f.ahead = runs->rows[0] + ROWS * whole, f.ahead_pitch = ROWS;  // The next tile's input.
        }
        fetch_results(l, p);
        multiply(p, &f, sums);
        if (l->residual == l->out) {  // It is linear, so each block adds its share in place.
          finish(start ? &unshifted : l, sums, VECTORS, p);
          continue;
        }
        if (l->block_depth < whole)
          for (int64_t r = 0; r < p.rows; r++)
            for (int64_t c = 0; c < p.columns; c += LANES) {
              float* so_far = l->out + p.offset + r * g->filters + c;
              Vector* sum = &sums[r * VECTORS + c / LANES];
              if (start) *sum += load_some(so_far, min(p.columns - c, LANES));
              if (end < whole) store_some(so_far, *sum, min(p.columns - c, LANES));
            }
        if (end == whole) finish(l, sums, VECTORS, p);
      }
    }
  }
}

enum { PIXELS = 7 };  // Neighbours in a depthwise result that are made together.

// Their sums, for one vector of channels.
INLINE void filter(const Geometry* g, const float* x, const float* weights, int64_t top,
                   int64_t left, int64_t count, Vector* sums) {
  Vector total[PIXELS] = {};
  int64_t step = g->stride_x * g->channels;
  for (int64_t i = 0, y = top; i < g->size_y; i++, y += g->rate_y) {
    if ((uint64_t)y >= (uint64_t)g->height) continue;
    for (int64_t j = 0, column = left; j < g->size_x; j++, column += g->rate_x) {
      Vector w = load_some(weights + (i * g->size_x + j) * g->channels, count);
      const float* from = x + (y * g->width + column) * g->channels;
      int is_inside = column >= 0 && column + (PIXELS - 1) * g->stride_x < g->width;
      if (is_inside) {
#pragma GCC unroll 8
        for (int p = 0; p < PIXELS; p++) total[p] += load_some(from + p * step, count) * w;
      } else {
#pragma GCC unroll 8
        for (int p = 0; p < PIXELS; p++)
          if ((uint64_t)(column + p * g->stride_x) < (uint64_t)g->width)
            total[p] += load_some(from + p * step, count) * w;
      }
    }
  }
#pragma GCC unroll 8
  for (int p = 0; p < PIXELS; p++) sums[p] = total[p];
}

static void depthwise(const Layer* l, int64_t task) {
  const Geometry geometry = l->g, *g = &geometry;
  int64_t end = min((task + 1) * l->chunk_rows, g->images * g->out_height);
  Vector sums[PIXELS];
  for (int64_t line = task * l->chunk_rows; line < end; line++) {
    const float* x = l->x + line / g->out_height * g->height * g->width * g->channels;
    int64_t top = line % g->out_height * g->stride_y - g->pad_y;
    for (int64_t pixel = 0; pixel < g->out_width; pixel += PIXELS) {
      Place p = {.rows = min(g->out_width - pixel, PIXELS)};
      for (; p.column < g->channels; p.column += LANES) {
        p.columns = min(g->channels - p.column, LANES);
        p.offset = (line * g->out_width + pixel) * g->channels + p.column;
        filter(g, x + p.column, l->weights + p.column, top, pixel * g->stride_x - g->pad_x,
               p.columns, sums);
        finish(l, sums, 1, p);
      }
    }
  }
}

void plan(Layer* l, int64_t threads) {
  const Geometry* g = &l->g;
  int64_t rows = g->images * g->out_height * g->out_width, whole = g->size_y * g->size_x * g->depth;
  // Few rows take as long as a tile's, and a result costs as much as some multiplications.
  double work = (double)g->batches * max(rows, ROWS) * g->filters * (whole + 16);
  int64_t wanted = work < 8. * threads * LEAST_TASK ? work / LEAST_TASK + 1 : 8 * threads;
  if (g->is_depthwise) {
    l->chunk_rows = parts(g->images * g->out_height, wanted);
    l->tasks = parts(g->images * g->out_height, l->chunk_rows);
    return;
  }
  // A transposed input is gathered for each group of columns, so those should be few and wide.
  int64_t most = g->is_transposed ? MAX_DEPTH / 4 : min(MAX_DEPTH, MAX_PLACES * g->depth);
  l->block_depth = parts(whole, parts(whole, most));
  int64_t panels = parts(g->filters, PANEL);
  int64_t width = min(SCRATCH / PANEL / l->block_depth, panels);
  // Threads that split the rows each read all the weights, and otherwise all the input.
  wanted = parts(wanted, g->batches);
  if (rows <= g->filters) width = min(width, parts(panels, g->is_transposed ? threads : wanted));
  l->groups = parts(panels, width), l->group_width = parts(panels, l->groups) * PANEL;
  l->groups = parts(g->filters, l->group_width);
  int64_t chunks = parts(wanted, l->groups);
  if (rows <= g->filters || l->block_depth < whole)
    chunks = min(chunks, max(rows / 192, parts(threads, l->groups * g->batches)));
  l->chunk_rows = parts(parts(rows, chunks), ROWS) * ROWS, l->chunks = parts(rows, l->chunk_rows);
  l->tasks = g->batches * l->groups * l->chunks;
}

void run_task(const Layer* l, int64_t task, int64_t* packed) {
  l->g.is_depthwise ? depthwise(l, task) : dense(l, task, packed);
}
