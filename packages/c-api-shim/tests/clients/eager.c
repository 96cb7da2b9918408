/* Eager contexts, handles and ops. */
#include "helpers.h"

static TFE_Context* context;
static TFE_Op* E;
static TFE_TensorHandle* results[4];

static TFE_TensorHandle* H(TF_Tensor* t) {
  TFE_TensorHandle* handle = TFE_NewTensorHandle(t, S);
  return TF_DeleteTensor(t), handle;
}

static void prepare(const char* name, TFE_TensorHandle** inputs, int n) {
  TFE_DeleteOp(E), E = TFE_NewOp(context, name, S);
  for (int i = 0; i < n && !TF_GetCode(S); i++) TFE_OpAddInput(E, inputs[i], S);
  failed(name);
}

#define HANDLES(...) LIST(TFE_TensorHandle*, __VA_ARGS__)
#define EAGER(name, ...) prepare(name, HANDLES(__VA_ARGS__))

static TFE_TensorHandle* execute(const char* label) {
  int n = 4;
  TFE_Execute(E, results, &n, S);
  if (!n || TF_GetCode(S)) return report(label), NULL;
  for (int i = 0; i < n; i++) {
    TF_DataType type = TFE_TensorHandleDataType(results[i]);
    if (type != TF_RESOURCE && type != TF_VARIANT) show(label, TFE_TensorHandleResolve(results[i], S));
    else printf("%s: type %d, rank %d\n", label, type, TFE_TensorHandleNumDims(results[i], S));
  }
  return results[0];
}

static void handles(void) {
  TFE_TensorHandle* x = H(tensor(TF_INT32, DIMS(2, 1), (int[]){1, 2}));
  NUMBER(TFE_TensorHandleNumElements(x, S)), NUMBER(TFE_TensorHandleDim(x, 1, S));
  TEXT(TFE_TensorHandleDeviceName(x, S)), TEXT(TFE_TensorHandleBackingDeviceName(x, S));
  TFE_TensorDebugInfo* info = TFE_TensorHandleTensorDebugInfo(x, S);
  NUMBER(TFE_TensorDebugInfoOnDeviceNumDims(info)), NUMBER(TFE_TensorDebugInfoOnDeviceDim(info, 0));
  TFE_DeleteTensorDebugInfo(info);
  TFE_TensorHandle *shared = TFE_TensorHandleCopySharingTensor(x, S), *copy;
  TFE_DeleteTensorHandle(x), show("shared", TFE_TensorHandleResolve(shared, S));
  for (const char** name = (const char*[]){"CPU:0", "/device:CPU:0", "", "GPU:7", "?", NULL}; *name; name++) {
    copy = TFE_TensorHandleCopyToDevice(shared, context, *name, S);
    show(*name, copy ? TFE_TensorHandleResolve(copy, S) : NULL);
  }
  EAGER("Neg", shared), TFE_OpSetDevice(E, "/device:CPU:0", S), TEXT(TFE_OpGetDevice(E, S)), execute("placed");
  NUMBER(TFE_TensorHandleNumDims(NULL, S)), report("null");
  NUMBER(TFE_TensorHandleNumElements(NULL, S)), report("null");
  NUMBER(TFE_TensorHandleDim(NULL, 0, S)), report("null");
  TRY("null", TFE_TensorHandleResolve(NULL, S)), TRY("null", TFE_TensorHandleDeviceName(NULL, S));
  TRY("null", TFE_TensorHandleCopySharingTensor(NULL, S));
}

static void attributes(void) {
  TFE_TensorHandle *x = H(REALS(-2, 4)), *m = H(tensor(TF_FLOAT, DIMS(1, 2), (float[]){1, 2})), *zero = H(integer(0));
  EAGER("LeakyRelu", x), TFE_OpSetAttrFloat(E, "alpha", 0.25), execute("float");
  EAGER("MatMul", m, m), TFE_OpSetAttrBool(E, "transpose_a", 1), execute("bool");
  EAGER("Cast", x), TFE_OpSetAttrType(E, "DstT", TF_INT64), execute("type");
  EAGER("Squeeze", m), TFE_OpSetAttrIntList(E, "squeeze_dims", DIMS(0)), execute("ints");
  EAGER("Fill", H(LONGS(2)), zero), TFE_OpSetAttrType(E, "index_type", TF_INT32), execute("an input comes first");
  EAGER("Cast", x), TFE_OpSetAttrType(E, "DstT", TF_INT64), TFE_OpSetAttrType(E, "DstT", TF_INT32), execute("twice");
  EAGER("Squeeze", m), TFE_OpSetAttrIntList(E, "squeeze_dims", NONE), execute("no ints");
  EAGER("Bucketize", x), TFE_OpSetAttrFloatList(E, "boundaries", LIST(float, 0, 1)), execute("floats");
  EAGER("EnsureShape", m), TFE_OpSetAttrShape(E, "shape", DIMS(-1, 2), S), execute("shape");
  EAGER("EnsureShape", m), TFE_OpSetAttrShape(E, "shape", NULL, -1, S), execute("any shape");
  EAGER("EnsureShape", m), TFE_OpSetAttrShape(E, "shape", DIMS(3), S), execute("wrong shape");
  EAGER("Const"), TFE_OpSetAttrTensor(E, "value", STRINGS("a", "b"), S);
  TFE_OpSetAttrType(E, "dtype", TF_STRING);
  TFE_TensorHandle* words = execute("tensor");
  EAGER("StringJoin"), TFE_OpAddInputList(E, HANDLES(words, words), S);
  TFE_OpSetAttrString(E, "separator", BYTES("\0\377")), execute("string");
  EAGER("Neg", x), TFE_OpSetAttrBoolList(E, "_flags", LIST(unsigned char, 1, 0));
  TFE_OpSetAttrStringList(E, "_notes", (const void*[]){"a"}, LIST(size_t, 1)), execute("private");
  EAGER("Neg", x), TFE_OpSetAttrInt(E, "bogus", 1), execute("an unknown attribute");
  EAGER("FIFOQueueV2"), TFE_OpSetAttrTypeList(E, "component_types", LIST(TF_DataType, TF_FLOAT));
  TFE_OpSetAttrShapeList(E, "shapes", (const int64_t*[]){(int64_t[]){2}}, LIST(int, 1), S);
  TFE_TensorHandle* queue = execute("shapes");
  EAGER("QueueEnqueueV2", queue), TFE_OpAddInputList(E, &x, 1, S), execute("enqueue");
  EAGER("QueueSizeV2", queue), execute("size");

  EAGER("Split", zero, x), TFE_OpSetAttrInt(E, "num_split", 2);
  NUMBER(TFE_OpGetOutputLength(E, "output", S)), execute("int");
  EAGER("ConcatV2"), TFE_OpAddInputList(E, HANDLES(x, x), S), NUMBER(TFE_OpGetInputLength(E, "values", S));
  failed("early length"), TFE_OpAddInput(E, zero, S);
  NUMBER(TFE_OpGetInputLength(E, "axis", S)), NUMBER(TFE_OpGetInputLength(E, "absent", S)), report("absent");
  NUMBER(TFE_OpGetOutputLength(E, "absent", S)), report("absent");
  NUMBER(TFE_OpGetFlatInputCount(E, S)), NUMBER(TFE_OpGetFlatInput(E, 2, S) == zero);
  TEXT(TFE_OpGetName(E, S)), NUMBER(TFE_OpGetContext(E, S) == context), execute("list");
  EAGER("AddN"), TFE_OpSetAttrInt(E, "N", 2), TFE_OpSetAttrType(E, "T", TF_FLOAT);
  TFE_OpAddInput(E, x, S), TFE_OpAddInput(E, x, S), execute("a list, one by one");
  EAGER("IdentityN"), TFE_OpAddInputList(E, HANDLES(x, words), S), execute("mixed");

  const char* asked[][2] = {{"Conv2D", "strides"}, {"Conv2D", "padding"}, {"Const", "value"}, {"Case", "branches"},
                            {"If", "output_shapes"}, {"Neg", "absent"}, {"Absent", "T"}};
  unsigned char is_list;
  for (int i = 0; i < 7; i++) {
    TF_AttrType type = TFE_OpNameGetAttrType(context, asked[i][0], asked[i][1], &is_list, S);
    if (!failed(asked[i][1])) printf("%s: type %d, list %d\n", asked[i][1], type, is_list);
  }
  NUMBER(TFE_OpGetAttrType(E, "T", &is_list, S)), NUMBER(is_list);

  puts("mistakes");
  EAGER("Absent"), EAGER("Add", x), execute("few"), EAGER("Add", x, zero), execute("types");
  EAGER("Sqrt", zero), execute("type");
  EAGER("MatMul", m, m), execute("shapes"), EAGER("Div", zero, zero), execute("by zero");
  EAGER("MatMul", m, m), TFE_OpSetAttrInt(E, "transpose_a", 1), execute("kind");
  int room = 1;
  EAGER("Unique", x), TRY("no room", TFE_Execute(E, results, &room, S));
}

static TFE_TensorHandle* new_variable(const char* name) {
  EAGER("VarHandleOp"), TFE_OpSetAttrType(E, "dtype", TF_FLOAT), TFE_OpSetAttrShape(E, "shape", NONE, S);
  return TFE_OpSetAttrString(E, "shared_name", name, strlen(name)), execute("variable");
}

static void read_value(const char* label, TFE_TensorHandle* v) {
  EAGER("ReadVariableOp", v), TFE_OpSetAttrType(E, "dtype", TF_FLOAT), execute(label);
}

static void resources(void) {
  TFE_TensorHandle *v = new_variable("v"), *two = H(real(2));
  read_value("no value", v), EAGER("VarIsInitializedOp", v), execute("initialized");
  EAGER("AssignVariableOp", v, two), execute("assign"), EAGER("AssignAddVariableOp", v, two), execute("add");
  read_value("value", v), read_value("by its name", new_variable("v")), read_value("another", new_variable("w"));
  TFE_TensorHandle* anonymous = new_variable("cd2c89b7-88b7-44c8-ad83-06c2a9158347");
  EAGER("AssignVariableOp", anonymous, two), execute("assign");
  EAGER("VarIsInitializedOp", new_variable("cd2c89b7-88b7-44c8-ad83-06c2a9158347")), execute("another anonymous one");
  TFE_Context* first = context;
  context = TFE_NewContext(TFE_NewContextOptions(), S), read_value("another context", new_variable("v"));
  context = first;
  EAGER("ReadVariableOp", v), TFE_OpSetAttrType(E, "dtype", TF_INT32), execute("another type");
  EAGER("DestroyResourceOp", v), execute("destroy"), read_value("destroyed", v);

  EAGER("MutableHashTableV2"), TFE_OpSetAttrType(E, "key_dtype", TF_STRING);
  TFE_OpSetAttrType(E, "value_dtype", TF_INT32), TFE_OpSetAttrString(E, "shared_name", BYTES("table"));
  TFE_TensorHandle *table = execute("table"), *missing = H(integer(-1));
  EAGER("LookupTableInsertV2", table, H(STRINGS("a", "b")), H(INTEGERS(1, 2))), execute("insert");
  EAGER("LookupTableFindV2", table, H(STRINGS("b", "c")), missing), execute("find");
  EAGER("TensorListFromTensor", H(REALS(1, 2)), missing);
  TFE_TensorHandle* list = execute("list");
  EAGER("TensorListLength", list), execute("length");
}

static void add(TF_Function* f) { TFE_ContextAddFunction(context, f, S), failed("add"), TF_DeleteFunction(f); }

static void functions(void) {
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), limit = constant("limit", real(100));
  TF_Output square = OP("Square", "square", x), less = OP("Less", "less", x, limit), negated = OP("Neg", "negated", x);
  add(function("square", &x, 1, &square, 1)), add(function("small", &x, 1, &less, 1));
  TF_Buffer* stored = TF_NewBuffer();
  TF_FunctionToFunctionDef(function("negate", &x, 1, &negated, 1), stored, S);
  TRY("definition", TFE_ContextAddFunctionDef(context, stored->data, stored->length, S));
  TRY("again", TFE_ContextAddFunctionDef(context, stored->data, stored->length, S));
  TRY("broken", TFE_ContextAddFunctionDef(context, BYTES("\377"), S));
  add(function("square", &x, 1, &negated, 1));
  TFE_TensorHandle* three = H(real(3));
  EAGER("square", three), execute("call"), EAGER("square", H(REALS(1, 2))), execute("another shape");
  EAGER("square", H(integer(1))), execute("another type"), EAGER("square"), execute("no input");
  EAGER("small"), TFE_OpAddInputList(E, &three, 1, S), execute("as a list");

  TFE_Op *branches[] = {TFE_NewOp(context, "square", S), TFE_NewOp(context, "negate", S)};
  for (int i = 0; i < 2; i++) {
    EAGER("If", H(flag(i))), TFE_OpAddInputList(E, &three, 1, S);
    TFE_OpSetAttrFunction(E, "then_branch", branches[0]), TFE_OpSetAttrFunctionName(E, "else_branch", BYTES("negate"));
    TFE_OpSetAttrTypeList(E, "Tout", LIST(TF_DataType, TF_FLOAT)), execute("if");
    EAGER("Case", H(integer(i))), TFE_OpAddInputList(E, &three, 1, S);
    TFE_OpSetAttrFunctionList(E, "branches", (const TFE_Op**)branches, 2);
    TFE_OpSetAttrTypeList(E, "Tout", LIST(TF_DataType, TF_FLOAT)), execute("case");
  }
  EAGER("While"), TFE_OpAddInputList(E, &three, 1, S), TFE_OpSetAttrFunctionName(E, "cond", BYTES("small"));
  TFE_OpSetAttrFunctionName(E, "body", BYTES("square")), execute("while");

  TRY("remove", TFE_ContextRemoveFunction(context, "small", S)), NUMBER(TFE_ContextHasFunction(context, "small"));
  TRY("again", TFE_ContextRemoveFunction(context, "small", S)), EAGER("small");
  add(function("small", &x, 1, &negated, 1)), EAGER("small", three), execute("redefined");
  TRY("added twice", TFE_ContextRemoveFunction(context, "negate", S)), NUMBER(TFE_ContextHasFunction(context, "negate"));

  new_graph();
  TF_Output r = placeholder("r", TF_RESOURCE), by = placeholder("by", TF_FLOAT);
  TF_Output bump = OP("AssignAddVariableOp", "bump", r, by);
  add(function("unreturned", OUTS(r, by), NONE));
  NODE("ReadVariableOp", "value", r), TF_SetAttrType(D, "dtype", TF_FLOAT), TF_AddControlInput(D, bump.oper);
  TF_Output value = finish();
  add(function("bump", OUTS(r, by), OUTS(value, r)));
  TFE_TensorHandle* v = new_variable("counter");
  EAGER("AssignVariableOp", v, three), execute("assign");
  EAGER("bump", v, three), execute("bump"), read_value("through the result", results[1]);
  EAGER("unreturned", v, three), execute("unreturned"), read_value("bumped", v);
  new_graph(), value = read_variable("value", variable("VarHandleOp", "counter", NONE));
  add(function("peek", NONE, &value, 1)), EAGER("peek"), execute("by its name");
}

int main(void) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TRY("broken config", TFE_ContextOptionsSetConfig(options, BYTES("\377"), S));
  TRY("config", TFE_ContextOptionsSetConfig(options, BYTES("\20\1"), S));
  TFE_ContextOptionsSetAsync(options, 0);
  TFE_ContextOptionsSetDevicePlacementPolicy(options, TFE_DEVICE_PLACEMENT_WARN);
  context = TFE_NewContext(options, S), TFE_DeleteContextOptions(options);
  NUMBER(TFE_ContextGetDevicePlacementPolicy(context));
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context, TFE_DEVICE_PLACEMENT_SILENT);
  NUMBER(TFE_ContextGetDevicePlacementPolicy(context));
  TEXT(TF_DeviceListName(TFE_ContextListDevices(context, S), 0, S));
  TFE_ContextStartStep(context), handles(), TFE_ContextEndStep(context);
  TFE_ContextEnableRunMetadata(context), attributes(), TFE_ContextDisableRunMetadata(context);
  TRY("metadata", TFE_ContextExportRunMetadata(context, TF_NewBuffer(), S));
  resources(), TFE_ContextClearCaches(context), functions();
  TFE_DeleteOp(E), TFE_DeleteContext(context);
}
