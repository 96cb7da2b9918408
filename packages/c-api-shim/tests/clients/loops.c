/* While loops, and gradients. */
#include "helpers.h"

/* Multiplies values[1] by values[2] while values[0], which counts, is below `limit`. With `inner`,
   the factor is instead the result of such a loop. */
static void power(const char* name, TF_Output* values, int limit, int inner) {
  TF_Graph* outer = G;
  TF_WhileParams loop = TF_NewWhile(G, values, 3, S);
  G = loop.cond_graph;
  TF_Output bound = constant("limit", integer(limit));
  loop.cond_output = OP("Less", "less", loop.cond_inputs[0], bound);
  G = loop.body_graph;
  TF_Output factor[] = {constant("zero", integer(0)), constant("unit", real(1)), loop.body_inputs[2]};
  TF_Output one = constant("one", integer(1));
  if (inner) power("inner", factor, inner, 0);
  loop.body_outputs[0] = OP("Add", "next", loop.body_inputs[0], one);
  loop.body_outputs[1] = OP("Mul", "product", loop.body_inputs[1], factor[inner ? 1 : 2]);
  loop.body_outputs[2] = loop.body_inputs[2];
  loop.name = name, G = outer;
  TRY(name, TF_FinishWhile(&loop, S, values));
}

static void loops(void) {
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), zero = constant("zero", integer(0));
  TF_Output one = constant("one", real(1)), cube[] = {zero, one, x}, sixth[] = {zero, one, x};
  power("cube", cube, 3, 0), power("sixth", sixth, 2, 3);
  feed(x, real(2)), FETCH("powers", cube[0], cube[1], sixth[1]);
  feed(x, real(2)), feed(zero, integer(5)), FETCH("no turn", cube[0], cube[1]);
  TF_Output again[] = {zero, cube[1], x};
  power("again", again, 1, 0), feed(x, real(2)), FETCH("in a row", again[1]);
  NUMBER(TF_OperationOutputType(cube[0])), NUMBER(TF_OperationOutputType(cube[1]));

  TF_Buffer* stored = graph_def();
  char name[64];
  int index = sixth[1].index;
  snprintf(name, sizeof name, "%s", TF_OperationName(sixth[1].oper));
  new_graph(), TF_GraphImportGraphDef(G, stored, TF_NewImportGraphDefOptions(), S);
  feed(named("x"), real(3)), FETCH("imported", nth(named(name), index));
}

static void wrong_loops(void) {
  new_graph();
  TF_Output x = constant("x", real(1)), end;
  TRY("no variables", TF_NewWhile(G, NONE, S));
  TF_Graph* outer = G;
  for (int mistake = 0; mistake < 5; mistake++) {
    TF_WhileParams loop = TF_NewWhile(G, &x, 1, S);
    G = loop.cond_graph;
    if (mistake != 0) loop.cond_output = mistake == 3 ? loop.cond_inputs[0] : constant("no", flag(false));
    if (mistake != 1) loop.body_outputs[0] = mistake == 4 ? x : loop.body_inputs[0];
    if (mistake != 2) loop.name = "wrong";
    printf("%d ", mistake), G = outer, TRY("mistake", TF_FinishWhile(&loop, S, &end));
  }
  TF_WhileParams dropped = TF_NewWhile(G, &x, 1, S);
  NUMBER(dropped.ninputs), NUMBER(dropped.cond_output.oper == NULL), NUMBER(dropped.name == NULL);
  TF_AbortWhile(&dropped);
}

static void gradients(void) {
  new_graph();
  TF_Output x = constant("x", REALS(1, 2)), w = constant("w", real(3)), seed = constant("seed", REALS(1, 10));
  TF_Output y = OP("Mul", "y", x, w), z = OP("Square", "z", y), found[2], second;
  TF_AddGradients(G, OUTS(z), OUTS(x, w), NULL, S, found), FETCH("plain", found[0], found[1]);
  NUMBER(strncmp(TF_OperationName(found[0].oper), BYTES("gradients/")));
  TF_AddGradients(G, OUTS(y), OUTS(w), NULL, S, &second), FETCH("second", second);
  NUMBER(strncmp(TF_OperationName(second.oper), BYTES("gradients_1/")));
  TF_AddGradientsWithPrefix(G, "mine", OUTS(y, z), OUTS(x), (TF_Output[]){seed, seed}, S, found);
  FETCH("seeded", found[0]), NUMBER(strncmp(TF_OperationName(found[0].oper), BYTES("mine/")));
  TRY("prefix taken", TF_AddGradientsWithPrefix(G, "mine", OUTS(y), OUTS(x), NULL, S, found));
  TRY("a node's name", TF_AddGradientsWithPrefix(G, "x", OUTS(y), OUTS(x), NULL, S, found));
  TRY("unconnected", TF_AddGradients(G, OUTS(y), OUTS(seed), NULL, S, found));
  TF_AddGradients(G, OUTS(z), OUTS(y, x), NULL, S, found), FETCH("along the way", found[0], found[1]);
  TF_Output rows = constant("rows", INTEGERS(1, 1, 0)), axis = constant("axis", integer(0));
  TF_Output picked = OP("GatherV2", "picked", x, rows, axis);
  TF_AddGradients(G, &picked, 1, OUTS(x), NULL, S, found), FETCH("gathered", found[0]);
  TF_Output stopped = OP("StopGradient", "stopped", x), flat = OP("Floor", "flat", x);
  TF_AddGradients(G, &stopped, 1, OUTS(x), NULL, S, found);
  if (!failed("stopped")) NUMBER(found[0].oper == NULL);
  TF_AddGradients(G, &flat, 1, OUTS(x), NULL, S, found);
  if (!failed("flat")) NUMBER(found[0].oper == NULL);

  TF_Output rate = constant("rate", real(0.25)), start, loss, step;
  TF_Output r = variable("VarHandleOp", "r", DIMS(2)), value = read_variable("value", r);
  start = OP("AssignVariableOp", "set", r, x), loss = OP("Square", "cost", value);
  TF_AddGradients(G, &loss, 1, &value, 1, NULL, S, found);
  step = OP("ResourceApplyGradientDescent", "descend", r, rate, found[0]);
  RUN("start", start), RUN("step", step), FETCH("trained", value);
}

int main(void) { loops(), wrong_loops(), gradients(); }
