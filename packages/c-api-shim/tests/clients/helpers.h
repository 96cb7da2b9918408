/* What the clients share. They print only what TensorFlow and tailrace must agree on: values, shapes
   and status codes. Messages go to stderr. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

static TF_Status* S;
static TF_Graph* G;         /* Where nodes go. */
static TF_Session* session; /* Where they run. */

/* An array and its length, as two arguments. */
#define LIST(type, ...) (type[]){__VA_ARGS__}, (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define DIMS(...) LIST(int64_t, __VA_ARGS__)
#define OUTS(...) LIST(TF_Output, __VA_ARGS__)
#define BYTES(literal) literal, sizeof(literal) - 1
#define NONE NULL, 0
#define TRY(label, ...) ((void)(__VA_ARGS__), report(label))
#define NUMBER(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define TEXT(...) printf("%s = \"%s\"\n", #__VA_ARGS__, (__VA_ARGS__))

__attribute__((constructor)) static void start(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  S = TF_NewStatus();
}

static inline bool failed(const char* label) {
  static const char* names[] = {
      "OK", "Cancelled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound",
      "AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted",
      "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"};
  if (TF_GetCode(S) == TF_OK) return false;
  printf("%s: %s\n", label, names[TF_GetCode(S)]);
  fprintf(stderr, "%s: %.300s\n", label, TF_Message(S));
  TF_SetStatus(S, TF_OK, "");
  return true;
}

static inline void report(const char* label) {
  if (!failed(label)) printf("%s: OK\n", label);
}

static inline void print_bytes(const void* data, size_t size) {
  for (const unsigned char* c = data; size--; c++) printf(*c >= 32 && *c < 127 ? "%c" : "\\%o", *c);
}

/* Prints a tensor or the status, and deletes the tensor. Of a long one it prints the start. */
static inline void show(const char* label, TF_Tensor* t) {
  if (failed(label)) return;
  if (!t) return (void)printf("%s: null\n", label);
  printf("%s: type %d [", label, TF_TensorType(t));
  for (int i = 0; i < TF_NumDims(t); i++) printf(i ? " %lld" : "%lld", (long long)TF_Dim(t, i));
  printf("]");
  size_t size = TF_DataTypeSize(TF_TensorType(t));
  for (int i = 0; i < TF_TensorElementCount(t) && i < 12; i++) {
    void* data = TF_TensorData(t);
    TF_TString* strings = data;
    switch (TF_TensorType(t)) {
      case TF_FLOAT: printf(" %.4g", ((float*)data)[i] + 0.0); break;
      case TF_INT32: printf(" %d", ((int32_t*)data)[i]); break;
      case TF_INT64: printf(" %lld", (long long)((int64_t*)data)[i]); break;
      case TF_STRING:
        printf(" '"), print_bytes(TF_StringGetDataPointer(strings + i), TF_StringGetSize(strings + i));
        printf("'");
        break;
      default:
        for (size_t k = 0; k < size; k++) printf(k ? "%02x" : " %02x", ((uint8_t*)data)[i * size + k]);
    }
  }
  printf("\n");
  TF_DeleteTensor(t);
}

/* The `skip`th string or message with this number in a serialized message. */
static inline TF_Buffer field(TF_Buffer message, unsigned number, int skip) {
  const unsigned char *at = message.data, *end = at + message.length;
  while (at < end) {
    uint64_t words[2] = {0, 0};
    for (int i = 0; i < 2 && (i == 0 || (words[0] & 5) == 0); i++)
      for (int shift = 0; words[i] |= (uint64_t)(*at & 127) << shift, *at++ & 128;) shift += 7;
    int wire = words[0] & 7;
    if (wire == 2 && words[0] >> 3 == number && !skip--) return (TF_Buffer){at, words[1], NULL};
    at += wire == 2 ? words[1] : wire == 5 ? 4 : wire == 1 ? 8 : 0;
  }
  return (TF_Buffer){NULL, 0, NULL};
}

static inline void show_bytes(const char* label, TF_Buffer buffer) {
  if (!failed(label)) printf("%s: ", label), print_bytes(buffer.data, buffer.length), printf("\n");
}

static inline void show_fields(const char* label, TF_Buffer message, unsigned number) {
  for (int i = 0; field(message, number, i).data; i++) show_bytes(label, field(message, number, i));
}

/* Tensors. */

static inline TF_Tensor* tensor(TF_DataType type, const int64_t* dims, int rank, const void* data) {
  size_t size = TF_DataTypeSize(type);
  for (int i = 0; i < rank; i++) size *= dims[i];
  TF_Tensor* t = TF_AllocateTensor(type, dims, rank, size);
  if (size) memcpy(TF_TensorData(t), data, size);
  return t;
}

static inline TF_Tensor* vector(TF_DataType type, const void* data, int n) {
  return tensor(type, DIMS(n), data);
}

static inline TF_Tensor* strings(const char** items, int n) {
  TF_Tensor* t = TF_AllocateTensor(TF_STRING, DIMS(n), n * sizeof(TF_TString));
  for (int i = 0; i < n; i++) {
    TF_StringInit((TF_TString*)TF_TensorData(t) + i);
    TF_StringCopy((TF_TString*)TF_TensorData(t) + i, items[i], strlen(items[i]));
  }
  return t;
}

static inline TF_Tensor* real(float x) { return tensor(TF_FLOAT, NONE, &x); }
static inline TF_Tensor* integer(int32_t x) { return tensor(TF_INT32, NONE, &x); }
static inline TF_Tensor* flag(bool x) { return tensor(TF_BOOL, NONE, &x); }
#define REALS(...) vector(TF_FLOAT, LIST(float, __VA_ARGS__))
#define INTEGERS(...) vector(TF_INT32, LIST(int32_t, __VA_ARGS__))
#define LONGS(...) vector(TF_INT64, LIST(int64_t, __VA_ARGS__))
#define STRINGS(...) strings(LIST(const char*, __VA_ARGS__))

/* Graphs. NODE(type, name, inputs...) begins a node as `D`, finish() ends it, and OP does both. */

static TF_OperationDescription* D;

static inline void begin(const char* type, const char* name, const TF_Output* inputs, int n) {
  D = TF_NewOperation(G, type, name);
  for (int i = 0; i < n; i++) TF_AddInput(D, inputs[i]);
}

static inline TF_Output finish(void) {
  TF_Output output = {TF_FinishOperation(D, S), 0};
  failed("finish");
  return output;
}

#define NODE(type, name, ...) begin(type, name, OUTS(__VA_ARGS__))
#define OP(...) (NODE(__VA_ARGS__), finish())

static inline TF_Output nth(TF_Output output, int index) { return (TF_Output){output.oper, index}; }
static inline TF_Output named(const char* name) {
  return (TF_Output){TF_GraphOperationByName(G, name), 0};
}

static inline TF_Output constant(const char* name, TF_Tensor* value) {
  NODE("Const", name);
  TF_SetAttrType(D, "dtype", TF_TensorType(value)), TF_SetAttrTensor(D, "value", value, S);
  return TF_DeleteTensor(value), finish();
}

static inline TF_Output placeholder(const char* name, TF_DataType type) {
  return NODE("Placeholder", name), TF_SetAttrType(D, "dtype", type), finish();
}

/* A float, by a "VariableV2" or a "VarHandleOp". */
static inline TF_Output variable(const char* type, const char* name, const int64_t* dims, int rank) {
  NODE(type, name), TF_SetAttrType(D, "dtype", TF_FLOAT), TF_SetAttrShape(D, "shape", dims, rank);
  return TF_SetAttrString(D, "shared_name", name, strlen(name)), finish();
}

static inline TF_Output read_variable(const char* name, TF_Output handle) {
  return NODE("ReadVariableOp", name, handle), TF_SetAttrType(D, "dtype", TF_FLOAT), finish();
}

static inline void show_shape(const char* label, TF_Output output) {
  int64_t dims[8];
  int rank = TF_GraphGetTensorNumDims(G, output, S);
  if (failed(label)) return;
  TF_GraphGetTensorShape(G, output, dims, rank, S);
  printf("%s: rank %d", label, rank);
  for (int i = 0; i < rank; i++) printf(" %lld", (long long)dims[i]);
  printf("\n"), failed(label);
}

static inline int by_name(const void* a, const void* b) {
  return strcmp(TF_OperationName(*(TF_Operation**)a), TF_OperationName(*(TF_Operation**)b));
}

static inline void show_node(const char* name) {
  TF_Operation *op = named(name).oper, *after[8];
  if (!op) return (void)printf("%s: absent\n", name);
  printf("%s = %s on '%s':", name, TF_OperationOpType(op), TF_OperationDevice(op));
  for (int i = 0; i < TF_OperationNumInputs(op); i++) {
    TF_Output source = TF_OperationInput((TF_Input){op, i});
    printf(" %s:%d", TF_OperationName(source.oper), source.index);
  }
  int n = TF_OperationGetControlInputs(op, after, 8);
  qsort(after, n, sizeof *after, by_name);
  for (int i = 0; i < n; i++) printf(" ^%s", TF_OperationName(after[i]));
  printf("\n");
}

static inline TF_Buffer* graph_def(void) {
  TF_Buffer* buffer = TF_NewBuffer();
  return TF_GraphToGraphDef(G, buffer, S), failed("graph_def"), buffer;
}

static inline TF_Function* function(const char* name, const TF_Output* inputs, int n,
                                    const TF_Output* outputs, int m) {
  TF_Function* f = TF_GraphToFunction(G, name, 0, -1, NULL, n, inputs, m, outputs, NULL, NULL, "", S);
  return failed(name), f;
}

/* Sessions. What is fed holds for the next run alone. */

static TF_Output fed[8];
static TF_Tensor* fed_values[8];
static int fed_count;

static inline void new_graph(void) {
  if (session) TF_CloseSession(session, S), TF_DeleteSession(session, S);
  session = NULL, G = TF_NewGraph();
}

static inline TF_Session* open_session(void) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  if (!session) session = TF_NewSession(G, options, S);
  return TF_DeleteSessionOptions(options), session;
}

static inline void feed(TF_Output output, TF_Tensor* value) {
  fed[fed_count] = output, fed_values[fed_count++] = value;
}

static inline void run(const char* label, const TF_Output* outputs, int n, TF_Operation* target) {
  TF_Tensor* values[8];
  TF_SessionRun(open_session(), NULL, fed, fed_values, fed_count, outputs, values, n,
                (const TF_Operation**)&target, target != NULL, NULL, S);
  while (fed_count) TF_DeleteTensor(fed_values[--fed_count]);
  if (!n || TF_GetCode(S)) return report(label);
  for (int i = 0; i < n; i++) show(label, values[i]);
}

#define FETCH(label, ...) run(label, OUTS(__VA_ARGS__), NULL)
#define RUN(label, target) run(label, NONE, (target).oper)
