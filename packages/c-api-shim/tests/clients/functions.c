/* Functions: made of graphs, and called in graphs. */
#include "helpers.h"

static TF_Buffer definition(TF_Function* f) {
  TF_Buffer* buffer = TF_NewBuffer();
  return TF_FunctionToFunctionDef(f, buffer, S), *buffer;
}

static void show_function(TF_Function* f) {
  if (failed("function")) return;
  TF_Buffer all = definition(f), node;
  show_bytes("signature", field(all, 1, 0));
  for (int i = 0; (node = field(all, 3, i)).data; i++)
    show_bytes("  node", field(node, 1, 0)), show_fields("    input", node, 3);
  show_fields("  control", all, 6);
}

static void definitions(void) {
  new_graph();
  TF_Output x = placeholder("In/X", TF_FLOAT), axis = constant("axis", integer(0));
  NODE("Split", "split", axis, x), TF_SetAttrInt(D, "num_split", 2);
  TF_Output split = finish(), y = OP("Sub", "Y", nth(split, 1), split), v = variable("VariableV2", "v", NONE);
  const TF_Operation* body[] = {axis.oper, split.oper, y.oper};
#define MAKE(n, ops, ...) TF_GraphToFunction(G, "f", 0, n, ops, __VA_ARGS__, NULL, "Says what.", S)
  show_function(MAKE(3, body, 1, &x, 3, (TF_Output[]){y, y, x}, NULL));
  show_function(MAKE(1, body + 2, 2, (TF_Output[]){split, nth(split, 1)}, 1, &y, (const char*[]){"split"}));
  show_function(MAKE(0, NULL, 0, NULL, 0, NULL, NULL));
  TRY("an input is missing", MAKE(3, body, 0, NULL, 1, &y, NULL));
  TRY("an output is outside", MAKE(2, body, 1, &x, 1, &y, NULL));
  TRY("an input twice", MAKE(3, body, 2, (TF_Output[]){x, x}, 1, &y, NULL));
  TRY("one of several outputs", MAKE(-1, NULL, 1, &split, 1, &y, NULL));
  TRY("a reference", MAKE(-1, NULL, 1, &x, 1, &v, NULL));
  TRY("output 5", MAKE(3, body, 1, &x, 1, (TF_Output[]){nth(y, 5)}, NULL));
  TRY("null", MAKE(3, body, 1, &x, 1, (TF_Output[]){named("absent")}, NULL));
  TRY("a name twice", MAKE(3, body, 1, &x, 2, (TF_Output[]){y, x}, (const char*[]){"a", "a"}));
  TRY("a bad name", MAKE(3, body, 1, &x, 1, &y, (const char*[]){"A b"}));
  TF_Function* f = TF_GraphToFunction(G, "f", 1, 3, body, 1, &x, 1, &y, NULL, NULL, NULL, S);
  NUMBER(strncmp(TF_FunctionName(f), BYTES("f_"))), NUMBER(strlen(TF_FunctionName(f)) > 8);
  TF_Buffer* value = TF_NewBuffer();
  TRY("absent", TF_FunctionGetAttrValueProto(f, "_noinline", value, S));
  TRY("broken", TF_FunctionSetAttrValueProto(f, "_noinline", BYTES("\377"), S));
  TF_FunctionSetAttrValueProto(f, "_noinline", BYTES("\50\1"), S);
  TF_Buffer stored = definition(f);
  TF_DeleteFunction(f), f = TF_FunctionImportFunctionDef(stored.data, stored.length, S);
  TF_FunctionGetAttrValueProto(f, "_noinline", value, S), show_bytes("attribute", *value);
  TRY("broken", TF_FunctionImportFunctionDef(BYTES("\377"), S));
}

static TF_Function* unary(const char* name, const char* op) {
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), y = OP(op, "y", x);
  return function(name, &x, 1, &y, 1);
}

static void calls(void) {
  TF_Function *square = unary("square", "Square"), *other = unary("square", "Neg"), *found[8];
  TF_Function *negate = unary("negate", "Neg"), *clash = unary("Neg", "Neg");
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), dy = placeholder("dy", TF_FLOAT), dx = OP("Add", "dx", x, dy);
  TF_Function* slope = function("slope", OUTS(x, dy), &dx, 1);
  new_graph(), TF_GraphCopyFunction(G, square, NULL, S), x = placeholder("x", TF_FLOAT);
  TF_Output y = OP("square", "once", x);
  y = OP("square", "twice", y);
  TF_Function* fourth = function("fourth", &x, 1, &y, 1);
  new_graph();
  TF_Output r = placeholder("r", TF_RESOURCE), by = placeholder("by", TF_FLOAT);
  TF_Output add = OP("AssignAddVariableOp", "add", r, by);
  TF_Function* bump = TF_GraphToFunctionWithControlOutputs(
      G, "bump", 0, -1, NULL, 2, (TF_Output[]){r, by}, 1, &by, NULL, 1,
      (const TF_Operation*[]){add.oper}, (const char*[]){"added"}, NULL, NULL, S);
  show_function(bump);
  new_graph();
  x = placeholder("x", TF_FLOAT), NODE("LeakyRelu", "y", x), TF_SetAttrPlaceholder(D, "alpha", "slope");
  TF_Function* leaky = (y = finish()).oper ? function("leaky", &x, 1, &y, 1) : negate;
  show_function(leaky);

  new_graph();
  TRY("copy", TF_GraphCopyFunction(G, square, slope, S)), TRY("again", TF_GraphCopyFunction(G, square, slope, S));
  TRY("another body", TF_GraphCopyFunction(G, other, NULL, S));
  TRY("another gradient", TF_GraphCopyFunction(G, square, negate, S));
  TRY("an op's name", TF_GraphCopyFunction(G, clash, NULL, S));
  TRY("null", TF_GraphCopyFunction(G, NULL, NULL, S));
  NUMBER(TF_GraphNumFunctions(G)), NUMBER(TF_GraphGetFunctions(G, found, 1, S));
  NUMBER(TF_GraphGetFunctions(G, found, 8, S));
  show_fields("gradient", field(*graph_def(), 2, 0), 2);
  for (TF_Function** f = (TF_Function*[]){fourth, bump, negate, leaky, NULL}; *f; f++)
    TF_GraphCopyFunction(G, *f, NULL, S);
  TF_Buffer* op_def = TF_NewBuffer();
  TF_GraphGetOpDef(G, "fourth", op_def, S), show_bytes("definition", *op_def);
  x = constant("x", REALS(2, -3)), y = OP("fourth", "y", x), FETCH("nested", y);
  NUMBER(TF_OperationInputType((TF_Input){y.oper, 0})), NUMBER(TF_OperationOutputListLength(y.oper, "twice", S));
  TF_Output n = constant("n", integer(1)), p = placeholder("p", TF_BOOL);
  NODE("square", "wrong", n), TRY("wrong type", TF_FinishOperation(D, S));
  NODE("square", "wrong", x, x), TRY("wrong count", TF_FinishOperation(D, S));
  NODE("leaky", "leak", x), TF_SetAttrFloat(D, "slope", 0.5);
  if ((y = finish()).oper) FETCH("with an attribute", y);

  r = variable("VarHandleOp", "r", DIMS(2));
  TF_Output start = OP("AssignVariableOp", "start", r, x), value = read_variable("value", r);
  TF_Output bumped = OP("bump", "bumped", r, x);
  RUN("start", start), FETCH("bump", bumped), RUN("bump", bumped), FETCH("bumped twice", value);
  NODE("StatefulPartitionedCall", "call"), TF_AddInputList(D, OUTS(r, x)), TF_SetAttrFuncName(D, "f", BYTES("bump"));
  TF_SetAttrTypeList(D, "Tout", LIST(TF_DataType, TF_FLOAT)), y = finish();
  FETCH("partitioned", y), FETCH("bumped again", value);
  NODE("If", "if", p), TF_AddInputList(D, &x, 1), TF_SetAttrTypeList(D, "Tout", LIST(TF_DataType, TF_FLOAT));
  TF_SetAttrFuncName(D, "then_branch", BYTES("fourth")), TF_SetAttrFuncName(D, "else_branch", BYTES("negate"));
  y = finish(), feed(p, flag(true)), FETCH("then", y), feed(p, flag(false)), FETCH("else", y);

  TF_Buffer* stored = graph_def();
  new_graph(), TF_GraphImportGraphDef(G, stored, TF_NewImportGraphDefOptions(), S);
  NUMBER(TF_GraphNumFunctions(G)), FETCH("imported", named("y"));
}

int main(void) { definitions(), calls(); }
