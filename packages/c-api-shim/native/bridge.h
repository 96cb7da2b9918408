/* The way from a binding into Python. */
#include "tensorflow/c/c_api.h"

typedef union { int64_t integer; double real; } Word;

/* Call the function in row `index` of declarations.tsv. If it fails, `result` is left alone, and
   the cause goes to `status`, or if that is null, to standard error. */
void tailrace_call(int index, const Word* arguments, void* result, TF_Status* status);
