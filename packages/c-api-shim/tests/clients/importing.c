/* The options and results of an import. */
#include "helpers.h"

static TF_Buffer* source;
static TF_ImportGraphDefOptions* O;

static void options(const char* prefix) {
  TF_DeleteImportGraphDefOptions(O);
  TF_ImportGraphDefOptionsSetPrefix(O = TF_NewImportGraphDefOptions(), prefix);
}

static void import(const char* label, TF_Buffer* from) {
  size_t at = 0, known = 0;
  while (TF_GraphNextOperation(G, &at)) known++;
  TF_ImportGraphDefResults* results = TF_GraphImportGraphDefWithResults(G, from, O, S);
  report(label);
  TF_Operation *added[32], **operations;
  int n = 0, *positions;
  for (at = 0; (added[n] = TF_GraphNextOperation(G, &at));) known ? known-- : n++;
  qsort(added, n, sizeof *added, by_name);
  for (int i = 0; i < n; i++) printf("  "), show_node(TF_OperationName(added[i]));
  if (!results) return;
  TF_Output* outputs;
  const char** names;
  TF_ImportGraphDefResultsReturnOutputs(results, &n, &outputs);
  for (int i = 0; i < n; i++) printf("  output %s:%d\n", TF_OperationName(outputs[i].oper), outputs[i].index);
  TF_ImportGraphDefResultsReturnOperations(results, &n, &operations);
  for (int i = 0; i < n; i++) printf("  operation %s\n", TF_OperationName(operations[i]));
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &n, &names, &positions);
  for (int i = 0; i < n; i++) printf("  unused %s:%d\n", names[i], positions[i]);
  TF_DeleteImportGraphDefResults(results);
}

#define IMPORT(label, literal) options(label), import(label, TF_NewBufferFromString(BYTES(literal)))

int main(void) {
  new_graph();
  TF_Output x = placeholder("x", TF_FLOAT), two = constant("two", real(2)), first = OP("NoOp", "first");
  NODE("Mul", "y", x, two), TF_AddControlInput(D, first.oper), TF_ColocateWith(D, two.oper), finish();
  NODE("Neg", "z", x), TF_SetDevice(D, "/device:CPU:0"), finish();
  source = graph_def();

  new_graph();
  TF_Output five = constant("five", real(5)), gate = OP("NoOp", "gate"), n = constant("n", integer(1));
  options(""), import("plain", source), import("again", source);
  TF_ImportGraphDefOptionsSetUniquifyNames(O, 1), TF_ImportGraphDefOptionsAddReturnOutput(O, "y", 0);
  import("unique names", source), import("unique names", source);
  options("p/"), import("prefix", source);
  TF_ImportGraphDefOptionsSetUniquifyPrefix(O, 1), TF_ImportGraphDefOptionsAddReturnOperation(O, "y");
  import("unique prefix", source), import("unique prefix", source);
  for (const char** name = (const char*[]){"y_1", "p_2/y", NULL}; *name; name++) {
    TF_Buffer* place = TF_NewBuffer();
    TF_OperationGetAttrValueProto(named(*name).oper, "_class", place, S), show_bytes(*name, *place);
  }
  options("five"), import("a node's name as the prefix", source);
  options("a b"), import("a bad prefix", source);

  options("mapped");
  TF_ImportGraphDefOptionsAddInputMapping(O, "x", 0, five);
  TF_ImportGraphDefOptionsAddInputMapping(O, "absent", 3, five);
  TF_ImportGraphDefOptionsRemapControlDependency(O, "first", gate.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(O, "x", 0), TF_ImportGraphDefOptionsAddReturnOutput(O, "y", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(O, "x");
  NUMBER(TF_ImportGraphDefOptionsNumReturnOutputs(O)), NUMBER(TF_ImportGraphDefOptionsNumReturnOperations(O));
  import("mapped", source), FETCH("mapped", named("mapped/y")), show_shape("mapped", named("mapped/y"));

  options("after");
  TF_ImportGraphDefOptionsAddControlDependency(O, gate.oper);
  TF_ImportGraphDefOptionsAddInputMapping(O, "x", 0, five);
  TF_ImportGraphDefOptionsSetDefaultDevice(O, "/cpu:0");
  import("after", source), FETCH("after", named("after/y"), named("after/z"));

  TF_Output returned[2];
  options("direct"), TF_ImportGraphDefOptionsAddReturnOutput(O, "two", 0);
  TRY("two of one", TF_GraphImportGraphDefWithReturnOutputs(G, source, O, returned, 2, S));
  TF_GraphImportGraphDefWithReturnOutputs(G, source, O, returned, 1, S), FETCH("returned", returned[0]);
  options("bare"), TRY("bare", TF_GraphImportGraphDef(G, source, O, S)), show_node("bare/y");

  puts("mistakes, which add nothing");
  options("m"), TF_ImportGraphDefOptionsAddReturnOutput(O, "absent", 0), import("output", source);
  options("m"), TF_ImportGraphDefOptionsAddReturnOutput(O, "y", 1), import("index", source);
  options("m"), TF_ImportGraphDefOptionsAddReturnOperation(O, "absent"), import("operation", source);
  options("m"), TF_ImportGraphDefOptionsAddInputMapping(O, "x", 0, n), import("type", source);
  options("m"), TF_ImportGraphDefOptionsAddInputMapping(O, "x", 1, five), import("no such output", source);
  IMPORT("empty", "");
  IMPORT("broken", "\377\377");
  IMPORT("twice", "\n\11\n\1a\22\4NoOp\n\11\n\1a\22\4NoOp");
  IMPORT("input", "\n\15\n\1a\22\4NoOp\32\2^b");
  IMPORT("backwards", "\n\15\n\1a\22\4NoOp\32\2^b\n\11\n\1b\22\4NoOp");
}
