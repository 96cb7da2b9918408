/* Runs, partial runs, the deprecated session, and queues. */
#include <pthread.h>
#include <unistd.h>

#include "helpers.h"
#include "tensorflow/c/c_api_experimental.h"

static const char* handle;

static void partly(const char* label, const TF_Output* outputs, int n, TF_Operation* target) {
  TF_Tensor* values[4];
  TF_SessionPRun(session, handle, fed, fed_values, fed_count, outputs, values, n,
                 (const TF_Operation**)&target, target != NULL, S);
  while (fed_count) TF_DeleteTensor(fed_values[--fed_count]);
  if (!n || TF_GetCode(S)) return report(label);
  for (int i = 0; i < n; i++) show(label, values[i]);
}

static void show_devices(TF_DeviceList* devices) {
  NUMBER(TF_DeviceListCount(devices));
  TEXT(TF_DeviceListName(devices, 0, S)), TEXT(TF_DeviceListType(devices, 0, S));
  NUMBER(TF_DeviceListMemoryBytes(devices, 0, S) > 0), NUMBER(TF_DeviceListIncarnation(devices, 0, S) != 0);
  NUMBER(TF_DeviceListName(devices, 1, S) == NULL), report("device 1");
  NUMBER(TF_DeviceListMemoryBytes(devices, -1, S)), report("device -1");
  TF_DeleteDeviceList(devices);
}

static void runs(void) {
  new_graph();
  NODE("Placeholder", "x"), TF_SetAttrType(D, "dtype", TF_FLOAT), TF_SetAttrShape(D, "shape", DIMS(2));
  TF_Output x = finish(), c = constant("c", REALS(1, 2)), y = OP("Add", "y", x, c), z = OP("Neg", "z", y);
  feed(x, REALS(3, 4)), FETCH("twice", y, y);
  feed(y, REALS(7)), FETCH("fed midway", z);
  feed(x, REALS(3, 4)), feed(c, REALS(0, 0)), FETCH("a constant fed", z);
  feed(x, real(1)), FETCH("another shape", y);
  feed(x, REALS(1, 2, 3)), FETCH("shapes that clash", y);
  feed(x, REALS(1, 2)), feed(x, REALS(1, 2)), FETCH("fed twice", y);
  feed(x, INTEGERS(1, 2)), FETCH("another type", y);
  FETCH("not fed", y), FETCH("output 1", nth(c, 1));
  feed(nth(x, 1), real(1)), FETCH("feeds output 1", c);
  TF_Output v = variable("VariableV2", "v", DIMS(2)), r = variable("VarHandleOp", "r", DIMS(2));
  TF_Output value = read_variable("value", r), set = OP("Assign", "set", v, x);
  FETCH("no value", v), FETCH("no value", value);
  feed(x, REALS(5, 6)), FETCH("assigned", set), feed(x, REALS(5)), FETCH("too short", set);
  TF_Session* first = session;
  session = NULL, FETCH("another session", v), session = first, FETCH("the first", v);
  TF_Output p = placeholder("p", TF_BOOL), fork = OP("Switch", "fork", c, p);
  NODE("Merge", "merged"), TF_AddInputList(D, OUTS(fork, nth(fork, 1)));
  TF_Output merged = finish();
  feed(p, flag(true)), FETCH("merged", merged, nth(merged, 1)), feed(p, flag(true)), FETCH("dead", fork);
  NODE("Assert", "check", p), TF_AddInputList(D, OUTS(c));
  TF_Output check = finish();
  feed(p, flag(false)), RUN("assertion", check);

  TF_Tensor* result = NULL;
  TF_Buffer *metadata = TF_NewBuffer(), *trace = TF_NewBufferFromString(BYTES("\10\3"));
  TF_SessionRun(session, trace, NULL, NONE, &c, &result, 1, NONE, metadata, S), show("traced", result);
  show_devices(TF_SessionListDevices(session, S));
  TF_DeleteGraph(G), FETCH("after its graph", c);
  TRY("close", TF_CloseSession(session, S)), FETCH("closed", c);

  TF_SessionOptions* options = TF_NewSessionOptions();
  TRY("config", TF_SetConfig(options, BYTES("\20\1\50\1"), S));
  TRY("broken config", TF_SetConfig(options, BYTES("\377"), S));
  TF_SetTarget(options, "nonsense"), NUMBER(TF_NewSession(TF_NewGraph(), options, S) == NULL), TF_SetStatus(S, TF_OK, "");
}

static void partial_runs(void) {
  new_graph();
  TF_Output a = placeholder("a", TF_FLOAT), b = placeholder("b", TF_FLOAT), v = variable("VariableV2", "v", NONE);
  TF_Output zero = constant("zero", real(0)), start = OP("Assign", "start", v, zero);
  TF_Output add = OP("AssignAdd", "add", v, a), sum = OP("Neg", "sum", add), product = OP("Mul", "product", add, b);
  NODE("Neg", "after", b), TF_AddControlInput(D, add.oper);
  TF_Output after = finish(), fork = OP("Greater", "positive", sum, zero);
  fork = OP("Switch", "fork", sum, fork);
  NODE("Merge", "merged"), TF_AddInputList(D, OUTS(fork, nth(fork, 1)));
  TF_Output merged = finish(), last = OP("Add", "last", merged, b);
  RUN("start", start);
  TF_SessionPRunSetup(session, OUTS(a, b), OUTS(sum, product), LIST(const TF_Operation*, after.oper), &handle, S);
  feed(a, real(2)), partly("first", OUTS(sum), NULL);
  feed(a, real(2)), partly("fed again", OUTS(product), NULL);
  partly("fetched again", OUTS(sum), NULL), partly("not set up", OUTS(zero), NULL);
  partly("too early", OUTS(product), NULL);
  feed(b, real(5)), partly("second", OUTS(product), after.oper);
  partly("finished", OUTS(product), NULL);
  TF_DeletePRunHandle(handle), FETCH("added once", v);

  TF_SessionPRunSetup(session, OUTS(a, b), OUTS(merged, last), NONE, &handle, S);
  feed(a, real(1)), partly("feeds alone", NONE, NULL), partly("through a branch", OUTS(merged), NULL);
  feed(b, real(10)), partly("after a branch", OUTS(last), NULL);
  TF_DeletePRunHandle(handle), FETCH("added once", v);
  handle = "unknown", partly("a wrong handle", OUTS(sum), NULL);
}

static void by_names(void) {
  new_graph();
  TF_Output a = placeholder("a", TF_FLOAT), b = placeholder("b", TF_FLOAT), n = OP("Neg", "n", a);
  OP("Add", "sum", n, b);
  TF_Buffer* stored = graph_def();
  TF_DeprecatedSession* old = TF_NewDeprecatedSession(TF_NewSessionOptions(), S);
  TF_Tensor *inputs[] = {real(1), real(5)}, *y = NULL;
  const char *feeds[] = {"a", "b:0"}, *fetches[] = {"n:0", "sum", "absent"};
  TRY("no graph", TF_Run(old, NULL, NULL, NONE, fetches, &y, 1, NONE, NULL, S));
  TRY("extend", TF_ExtendGraph(old, stored->data, stored->length, S));
  TRY("again", TF_ExtendGraph(old, stored->data, stored->length, S));
  TRY("broken", TF_ExtendGraph(old, BYTES("\377"), S));
  TRY("more", TF_ExtendGraph(old, BYTES("\n\15\n\1t\22\4NoOp\32\2^n\42\3\10\252\23"), S));
  for (int i = 0; i < 3; i++)
    TF_Run(old, NULL, feeds, inputs, 2, fetches + i, &y, 1, LIST(const char*, "t"), NULL, S), show(fetches[i], y);
  TRY("absent feed", TF_Run(old, NULL, fetches + 2, inputs, 1, fetches, &y, 1, NONE, NULL, S));
  TRY("absent target", TF_Run(old, NULL, NULL, NONE, NULL, NONE, fetches + 2, 1, NULL, S));
  TF_PRunSetup(old, feeds, 2, fetches, 2, NONE, &handle, S);
  for (int i = 0; i < 2; i++)
    TF_PRun(old, handle, feeds + i, inputs + i, 1, fetches + i, &y, 1, NONE, S), show("partly", y);
  TF_DeletePRunHandle(handle);
  show_devices(TF_DeprecatedSessionListDevices(old, S));
  TRY("close", TF_CloseDeprecatedSession(old, S)), TRY("delete", TF_DeleteDeprecatedSession(old, S));
}

static void* enqueue_later(void* unused) {
  TF_Status* status = TF_NewStatus();
  usleep(100000), TF_EnqueueNamedTensor(session, 0, real(9), status);
  return NULL;
}

static void queues(void) {
  new_graph();
  NODE("FIFOQueueV2", "queue"), TF_SetAttrTypeList(D, "component_types", LIST(TF_DataType, TF_FLOAT));
  TF_Output queue = finish(), item = placeholder("arg_tensor_enqueue_0", TF_FLOAT);
  NODE("QueueEnqueueV2", "fifo_queue_enqueue_0", queue), TF_AddInputList(D, &item, 1), finish();
  NODE("QueueDequeueV2", "fifo_queue_dequeue_0", queue);
  TF_SetAttrTypeList(D, "component_types", LIST(TF_DataType, TF_FLOAT)), finish();
  TF_EnqueueNamedTensor(open_session(), 0, REALS(1, 2), S), TF_EnqueueNamedTensor(session, 0, real(3), S);
  pthread_t thread;
  pthread_create(&thread, NULL, enqueue_later, NULL);
  for (int i = 0; i < 3; i++) show("dequeued", TF_DequeueNamedTensor(session, 0, S));
  pthread_join(thread, NULL);
  show("queue 1", TF_DequeueNamedTensor(session, 1, S));
  TF_Output close = OP("QueueCloseV2", "close", queue);
  RUN("close", close), show("closed", TF_DequeueNamedTensor(session, 0, S));
}

int main(void) { runs(), partial_runs(), by_names(), queues(); }
