/* Building, inspecting and editing a graph. */
#include "helpers.h"

static void evaluate(const char* label, TF_Output output) {
  TF_Tensor* value = NULL;
  bool is_known = TF_TryEvaluateConstant(G, output, &value, S);
  show(label, is_known ? value : NULL);
}

static void edges(void) {
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), axis = constant("axis", integer(0)), sources[3];
  NODE("Split", "split", axis, x), TF_SetAttrInt(D, "num_split", 2), TF_SetDevice(D, "/cpu:0");
  TF_Output split = finish(), v = variable("VariableV2", "v", NONE);
  D = TF_NewOperationLocked(G, "ConcatV2", "joined");
  TF_AddInputList(D, OUTS(nth(split, 1), split)), TF_AddInput(D, axis);
  TF_AddControlInput(D, x.oper), TF_AddControlInput(D, v.oper), TF_AddControlInput(D, x.oper);
  TF_Operation *joined = TF_FinishOperationLocked(D, S), *assign = OP("Assign", "assign", v, x).oper, *op;
  TF_Operation* copy = OP("Identity", "copy", v).oper;
  for (size_t at = 0; (op = TF_GraphNextOperation(G, &at));) {
    show_node(TF_OperationName(op));
    printf("  %d outputs, %d before, %d after\n", TF_OperationNumOutputs(op),
           TF_OperationNumControlInputs(op), TF_OperationNumControlOutputs(op));
  }
  TF_OperationAllInputs(joined, sources, 3), NUMBER(sources[0].index), NUMBER(sources[2].oper == axis.oper);
  NUMBER(TF_OperationGetControlOutputs(x.oper, &op, 1)), NUMBER(op == joined);
  TF_Input user;
  NUMBER(TF_OperationOutputNumConsumers(axis));
  NUMBER(TF_OperationOutputConsumers(split, &user, 1)), NUMBER(user.oper == joined), NUMBER(user.index);
  NUMBER(TF_OperationOutputType(v)), NUMBER(TF_OperationInputType((TF_Input){assign, 0}));
  NUMBER(TF_OperationInputType((TF_Input){copy, 0})), NUMBER(TF_OperationInputType((TF_Input){joined, 2}));
  NUMBER(TF_OperationInputListLength(joined, "values", S));
  NUMBER(TF_OperationInputListLength(joined, "axis", S));
  NUMBER(TF_OperationOutputListLength(split.oper, "output", S));
  NUMBER(TF_OperationInputListLength(joined, "absent", S)), report("absent");
  NUMBER(TF_OperationOutputListLength(joined, "absent", S)), report("absent");
  TF_Buffer* node = TF_NewBuffer();
  TF_OperationToNodeDef(joined, node, S), show_bytes("op", field(*node, 2, 0));
  show_bytes("input", field(*node, 3, 0)), show_bytes("input", field(*node, 3, 1));
  TF_GraphVersions(G, node = TF_NewBuffer(), S), show_bytes("versions", *node);

  puts("mistakes");
  TF_Output pair = constant("pair", REALS(1, 2)), triple = constant("triple", REALS(1, 2, 3));
  NODE("Absent", "a"), TRY("op", TF_FinishOperation(D, S));
  NODE("NoOp", "x"), TRY("taken", TF_FinishOperation(D, S));
  NODE("Add", "a", x), TRY("few", TF_FinishOperation(D, S));
  NODE("Neg", "a", x, x), TRY("many", TF_FinishOperation(D, S));
  NODE("Add", "a", x, axis), TRY("types", TF_FinishOperation(D, S));
  NODE("Sqrt", "a", axis), TRY("type", TF_FinishOperation(D, S));
  NODE("Add", "a", pair, triple), TRY("shapes", TF_FinishOperation(D, S));
  NODE("Neg", "a", nth(x, 1)), TRY("index", TF_FinishOperation(D, S));
  NODE("Neg", "a", named("absent")), TRY("null", TF_FinishOperation(D, S));
  NODE("Assign", "a", x, x), TRY("no reference", TF_FinishOperation(D, S));
  NODE("AddN", "a"), TF_AddInputList(D, NONE), TRY("empty list", TF_FinishOperation(D, S));
  show_node("a"), NUMBER(TF_OperationOutputNumConsumers(pair));
}

static void shapes_and_constants(void) {
  new_graph();
  int64_t dims[4];
  TF_Output x = placeholder("x", TF_FLOAT), before = OP("Neg", "before", x);
  show_shape("unknown", x), evaluate("unknown", OP("Shape", "early", x));
  TF_GraphSetTensorShape(G, x, DIMS(2, -1), S), show_shape("partly", x);
  evaluate("rank", OP("Rank", "rank", x)), evaluate("partly", OP("Shape", "partly", x));
  TF_GraphSetTensorShape(G, x, DIMS(-1, 3), S), show_shape("merged", x);
  TF_GraphSetTensorShape(G, x, NULL, -1, S), show_shape("kept", x);
  TRY("conflict", TF_GraphSetTensorShape(G, x, DIMS(2, 4), S));
  TRY("other rank", TF_GraphSetTensorShape(G, x, DIMS(2), S));
  TRY("wrong rank", TF_GraphGetTensorShape(G, x, dims, 3, S));
  show_shape("before", before), show_shape("after", OP("Neg", "after", x));
  TRY("of unknown rank", TF_GraphGetTensorShape(G, before, dims, 2, S));
  TF_Output size = OP("Size", "size", x), shape = OP("Shape", "shape", x), c = constant("c", REALS(1, 4));
  evaluate("x", x), evaluate("c", c), evaluate("size", size), evaluate("shape", shape);
  evaluate("root", OP("Sqrt", "root", c)), evaluate("area", OP("Mul", "area", shape, size));
  evaluate("strings", constant("s", STRINGS("a", ""))), evaluate("negated", before);
  NODE("RandomUniform", "random", shape), TF_SetAttrType(D, "dtype", TF_FLOAT);
  evaluate("random", finish()), evaluate("variable", variable("VariableV2", "v", DIMS(2)));
  NODE("PlaceholderWithDefault", "default", c), TF_SetAttrShape(D, "shape", DIMS(-1));
  evaluate("default", finish()), show_shape("default", named("default")), show_shape("v", named("v"));
  show_shape("reshaped", OP("Reshape", "reshaped", before, shape));
  show_shape("filled", OP("Fill", "filled", named("area"), size));
  TF_Output handle = variable("VarHandleOp", "handle", DIMS(4, 5));
  show_shape("handle", handle), show_shape("read", read_variable("read", handle));
  TF_SetRequireShapeInferenceFns(G, false);
}

static void edits(void) {
  new_graph();
  TF_Output a = constant("a", REALS(1, -2)), b = constant("b", REALS(3, -4)), y = OP("LeakyRelu", "y", a);
  TF_Output later = constant("later", REALS(5, -6));
  TRY("edge", TF_UpdateEdge(G, b, (TF_Input){y.oper, 0}, S)), show_node("y");
  NUMBER(TF_OperationOutputNumConsumers(a)), NUMBER(TF_OperationOutputNumConsumers(b));
  TRY("shape", TF_UpdateEdge(G, constant("c", REALS(1, 2, 3)), (TF_Input){y.oper, 0}, S));
  TRY("output 1", TF_UpdateEdge(G, nth(a, 1), (TF_Input){y.oper, 0}, S));
  TF_UpdateEdge(G, later, (TF_Input){y.oper, 0}, S);
  TF_AddOperationControlInput(G, y.oper, a.oper), TF_AddOperationControlInput(G, y.oper, b.oper);
  TF_SetRequestedDevice(G, y.oper, "/device:CPU:0"), show_node("y");
  NUMBER(TF_OperationNumControlOutputs(a.oper));
  TF_RemoveAllControlInputs(G, y.oper), show_node("y"), NUMBER(TF_OperationNumControlOutputs(a.oper));
  TRY("set", TF_SetAttr(G, y.oper, "alpha", TF_NewBufferFromString(BYTES("\45\0\0\0\77")), S));
  TRY("broken", TF_SetAttr(G, y.oper, "alpha", TF_NewBufferFromString(BYTES("\377")), S));
  TF_SetAttr(G, y.oper, "_note", TF_NewBufferFromString(BYTES("\30\1")), S);
  NUMBER(TF_OperationGetNumAttrs(y.oper));
  TRY("clear", TF_ClearAttr(G, y.oper, "_note", S)), NUMBER(TF_OperationGetNumAttrs(y.oper));
  TRY("clear again", TF_ClearAttr(G, y.oper, "_note", S));
  TF_Buffer* node = TF_NewBuffer();
  TF_SetFullType(G, y.oper, TF_NewBufferFromString(BYTES("\10\3\22\2\10\2")));
  TF_OperationToNodeDef(y.oper, node, S), show_bytes("full type", field(*node, 7, 0));
  FETCH("edited", y);
  TF_Output z = OP("Neg", "z", y);
  TRY("extend", TF_ExtendSession(session, S)), FETCH("extended", z);
}

int main(void) { edges(), shapes_and_constants(), edits(); }
