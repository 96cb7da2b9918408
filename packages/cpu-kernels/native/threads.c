// Sharing a layer's tasks between its caller and helpers, and a pool of those for NumPy's sake.
//
// A caller never waits for a helper to start, so any number of threads may call at once.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "layer.h"

enum {
  MAX_THREADS = 64,
  WAKEFUL = 300000,  // Nanoseconds for which a helper stays up: waking takes as long as a layer.
};

// Each thread starts on a range of its own, so that it meets the rows that it wrote in the layer
// before, and then helps with the others. One that starts late finds no task, and only lets go.
typedef struct {
  Layer layer;
  int64_t threads;
  atomic_long joined, holders, done;
  struct {
    atomic_long taken;
    char rest_of_line[56];
  } ranges[MAX_THREADS];
} Work;

static struct Pool {
  pthread_mutex_t lock;
  pthread_cond_t posted;
  Work* work;
  atomic_long wanted;  // Helpers that `work` still has room for. Each is among its holders.
  int64_t started;
} pool;
static int64_t most_threads = 1;

static void take_tasks(Work* work) {
  int64_t own = work->joined++, tasks = work->layer.tasks, packed = -1, done = 0;
  for (int64_t i = 0; i < work->threads; i++) {
    int64_t range = (own + i) % work->threads, task;
    int64_t start = range * tasks / work->threads, end = (range + 1) * tasks / work->threads;
    for (; (task = start + work->ranges[range].taken++) < end; done++)
      run_task(&work->layer, task, &packed);
  }
  work->done += done;
}

static void let_go(Work* work, int64_t holders) {
  if (holders && (work->holders -= holders) == 0) free(work);
}

void join(void* work) {
  take_tasks(work);
  let_go(work, 1);
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void* help(void* unused) {
  for (;;) {
    for (int64_t until = now() + WAKEFUL; !pool.wanted && now() < until;) sched_yield();
    pthread_mutex_lock(&pool.lock);
    while (!pool.wanted) pthread_cond_wait(&pool.posted, &pool.lock);
    Work* work = pool.work;
    pool.wanted--;
    pthread_mutex_unlock(&pool.lock);
    join(work);
  }
  return unused;
}

static void post_to_pool(void* unused, void* work, int64_t count) {
  (void)unused;
  pthread_mutex_lock(&pool.lock);
  for (pthread_t thread; pool.started < count; pool.started++) {
    sigset_t all, before;  // Signals are for the program's own threads.
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!pthread_create(&thread, NULL, help, NULL)) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
  }
  let_go(pool.work, pool.wanted);
  pool.work = work, pool.wanted = count;
  pthread_mutex_unlock(&pool.lock);
  pthread_cond_broadcast(&pool.posted);
}

static void empty_pool(void) {
  pool = (struct Pool){.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};
}

void tailrace_start(int64_t threads) {
  most_threads = threads < MAX_THREADS ? threads : MAX_THREADS;
  empty_pool();
  pthread_atfork(NULL, NULL, empty_pool);
}

void share(const Geometry* geometry, float** arrays, Post* post, void* context) {
  Layer layer = {.g = *geometry, .out = *arrays++};
  layer.x = *arrays++;
  layer.weights = *arrays++;
  if (geometry->has_bias) layer.bias = *arrays++;
  if (geometry->has_scale) layer.scale = *arrays++;
  if (geometry->has_shift) layer.shift = *arrays++;
  if (geometry->has_residual) layer.residual = *arrays++;
  plan(&layer, most_threads);
  int64_t threads = most_threads < layer.tasks ? most_threads : layer.tasks;
  Work* work = threads > 1 ? calloc(1, sizeof(Work)) : NULL;
  if (!work) {
    for (int64_t task = 0, packed = -1; task < layer.tasks; task++) run_task(&layer, task, &packed);
    return;
  }
  work->layer = layer, work->holders = work->threads = threads;
  post(context, work, threads - 1);
  take_tasks(work);
  for (int64_t spins = 0; work->done < layer.tasks; spins++)
    spins < 256 ? __builtin_ia32_pause() : (void)sched_yield();
  let_go(work, 1);
}

void tailrace_run(const Geometry* geometry, float** arrays) {
  share(geometry, arrays, post_to_pool, NULL);
}
