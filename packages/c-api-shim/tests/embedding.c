/* What a host may count on, by the name in argv[1]. It prints "ok" if that holds. */
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

static TF_Status* status;

#define REQUIRE(fact) \
  if (!(fact)) printf("not %s: %s\n", #fact, TF_Message(status)), exit(1)
#define OK(call) do { call; REQUIRE(TF_GetCode(status) == TF_OK); } while (0)

typedef struct { TF_Graph* graph; TF_Session* session; TF_Output x, y; } Model;

/* y = x * x */
static Model open_model(void) {
  Model m = {TF_NewGraph()};
  TF_OperationDescription* d = TF_NewOperation(m.graph, "Placeholder", "x");
  TF_SetAttrType(d, "dtype", TF_FLOAT);
  OK(m.x.oper = TF_FinishOperation(d, status));
  d = TF_NewOperation(m.graph, "Square", "y");
  TF_AddInput(d, m.x);
  OK(m.y.oper = TF_FinishOperation(d, status));
  TF_SessionOptions* options = TF_NewSessionOptions();
  OK(m.session = TF_NewSession(m.graph, options, status));
  TF_DeleteSessionOptions(options);
  return m;
}

static void close_model(Model m) {
  TF_DeleteGraph(m.graph); /* The session still holds it. */
  OK(TF_DeleteSession(m.session, status));
}

static TF_Tensor* threes(int64_t count) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, &count, 1, count * sizeof(float));
  while (count--) ((float*)TF_TensorData(tensor))[count] = 3;
  return tensor;
}

static void require_nines(TF_Tensor* tensor) {
  REQUIRE(((float*)TF_TensorData(tensor))[TF_Dim(tensor, 0) - 1] == 9);
  TF_DeleteTensor(tensor);
}

static void run(Model m, int64_t count) {
  TF_Tensor *x = threes(count), *y;
  OK(TF_SessionRun(m.session, NULL, &m.x, &x, 1, &m.y, &y, 1, NULL, 0, NULL, status));
  TF_DeleteTensor(x);
  require_nines(y);
}

static void run_eagerly(TFE_Context* context, int64_t count) {
  TF_Tensor* tensor = threes(count);
  TFE_TensorHandle *x = TFE_NewTensorHandle(tensor, status), *y;
  TFE_Op* op = TFE_NewOp(context, "Square", status);
  TFE_OpAddInput(op, x, status);
  OK(TFE_Execute(op, &y, &(int){1}, status));
  require_nines(TFE_TensorHandleResolve(y, status));
  TFE_DeleteOp(op), TFE_DeleteTensorHandle(x), TFE_DeleteTensorHandle(y), TF_DeleteTensor(tensor);
}

static void keeps_its_settings(void) {
  void (*before[32])(int);
  struct sigaction action;
  for (int n = 1; n < 32; n++) sigaction(n, NULL, &action), before[n] = action.sa_handler;
  run(open_model(), 4);
  for (int n = 1; n < 32; n++) {
    sigaction(n, NULL, &action);
    REQUIRE(action.sa_handler == before[n]);
  }
  REQUIRE(strcmp(setlocale(LC_CTYPE, NULL), "C") == 0 && !getenv("LC_CTYPE"));
}

static void* run_for_ever(void* unused) {
  for (;;) TF_DeleteGraph(TF_NewGraph());
  return unused;
}

static void exits_while_a_thread_calls(void) {
  run(open_model(), 4);
  pthread_create(&(pthread_t){0}, NULL, run_for_ever, NULL);
  for (int i = 0; i < 20; i++) close_model(open_model());
}

static void survives_bad_handles(void) {
  Model m = open_model();
  close_model(m);
  TF_Tensor* y;
  TF_SessionRun(m.session, NULL, NULL, NULL, 0, &m.y, &y, 1, NULL, 0, NULL, status);
  REQUIRE(TF_GetCode(status) == TF_INVALID_ARGUMENT && !y);
  TF_NewSession(NULL, NULL, status);
  REQUIRE(TF_GetCode(status) == TF_INVALID_ARGUMENT);
  REQUIRE(!TF_NewServer("", 0, status) && TF_GetCode(status) == TF_UNIMPLEMENTED);
}

static long resident_kib(void) {
  long pages;
  FILE* file = fopen("/proc/self/statm", "r");
  REQUIRE(fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return pages * 4;
}

/* Each cycle makes, runs and deletes tensors and an eager op, and one in 100 a graph and a session. */
static void stays_flat(long cycles) {
  TFE_Context* context = TFE_NewContext(TFE_NewContextOptions(), status);
  Model m = open_model();
  long start = 0;
  for (long cycle = 1; cycle <= cycles; cycle++) {
    int64_t count = cycle % 10 ? 4 : 2000; /* A large tensor is shared, and not copied. */
    run(m, count), run_eagerly(context, count);
    if (cycle % 100 == 0) close_model(m), m = open_model();
    if (cycle == cycles / 5) start = resident_kib();
  }
  fprintf(stderr, "%ld KiB after %ld cycles, %ld after %ld\n", start, cycles / 5, resident_kib(), cycles);
  REQUIRE(resident_kib() - start < 1024);
}

int main(int argc, char** argv) {
  status = TF_NewStatus();
  if (!strcmp(argv[1], "settings")) keeps_its_settings();
  if (!strcmp(argv[1], "exit")) exits_while_a_thread_calls();
  if (!strcmp(argv[1], "handles")) survives_bad_handles();
  if (!strcmp(argv[1], "memory")) stays_flat(atol(argv[2]));
  puts("ok");
}
