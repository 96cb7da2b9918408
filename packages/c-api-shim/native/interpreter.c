/* Starts the Python of the environment that this library is installed in, at the first call that
   needs it. It is never shut down, so the host may call in until it exits.

   Python's functions are found at run time. So one build serves every version of Python, and
   programs link to nothing but this library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "bridge.h"

/* Starting ends with one of these filled in. */
static void (*dispatch)(int, const Word*, void*, TF_Status*);
static char failure[2 * PATH_MAX + 256];

static char library[PATH_MAX];

/* The Python that this library started, if it did, and in which process. */
static void* embedded;
static _Atomic pid_t embedder;

#define FAIL(...) (snprintf(failure, sizeof failure, __VA_ARGS__), false)
#define PYTHON(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(python, #name))

static const char WHERE_IS_LIBPYTHON[] =
    "from sysconfig import get_config_vars as v\n"
    "print('{}/libpython{}.so.1.0'.format(*v('LIBDIR', 'LDVERSION')), end='')";

/* Importing `signal` takes over SIGINT. It is done here, where the caller can undo that. */
static const char CONNECT[] =
    "import ctypes, signal\n"
    "try:\n"
    "    from tailrace_c._bridge.calls import connect\n"
    "    connect(ctypes.string_at(%p), %p)\n"
    "except BaseException as error:\n"
    "    text = f'Python cannot load tailrace_c: {error!r}'.encode()[:1000]\n"
    "    ctypes.memmove(%p, text, len(text))\n";

static bool find_libpython(char* interpreter, char* path) {
  char* words[] = {interpreter, "-I", "-S", "-c", (char*)WHERE_IS_LIBPYTHON, NULL};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return FAIL("A pipe cannot be opened: %m");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child;
  int error = posix_spawn(&child, interpreter, &actions, NULL, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  ssize_t length = error ? 0 : TEMP_FAILURE_RETRY(read(ends[0], path, PATH_MAX - 1));
  close(ends[0]);
  if (!error) TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
  if (length <= 0)
    return FAIL("libtensorflow cannot run %s. Leave the library where it was installed, or set "
                "TAILRACE_PYTHON to an interpreter that has tailrace-c-api-shim.", interpreter);
  path[length] = 0;
  return true;
}

/* On success, the calling thread does not hold the GIL. */
static bool start_python(void** handle) {
  char interpreter[PATH_MAX + 32], libpython[PATH_MAX];
  const char* chosen = getenv("TAILRACE_PYTHON");
  if (chosen && *chosen) snprintf(interpreter, sizeof interpreter, "%s", chosen);
  else {
    strcpy(interpreter, library); /* ENVIRONMENT/share/tailrace/lib/libtensorflow.so.2 */
    for (int up = 0; up < 4 && strchr(interpreter, '/'); up++) *strrchr(interpreter, '/') = 0;
    strcat(interpreter, "/bin/python3");
  }
  if (!find_libpython(interpreter, libpython)) return false;
  /* Global, since extension modules expect Python's symbols from the process. */
  void* python = *handle = dlopen(libpython, RTLD_NOW | RTLD_GLOBAL);
  if (!python)
    return FAIL("%s has no shared library to embed (%s). Install it, as with Debian's libpython3, "
                "or use a Python built with --enable-shared.", interpreter, dlerror());

  /* The host keeps its locale, and its PYTHONHOME and PYTHONPATH are not meant for this Python. */
  struct { int before[7], utf8_mode, after[24]; } settings;
  typedef struct { int kind; const char *function, *message; int code; } Outcome;
  PYTHON(void, PyPreConfig_InitIsolatedConfig, void*)(&settings);
  settings.utf8_mode = 1;
  Outcome outcome = PYTHON(Outcome, Py_PreInitialize, void*)(&settings);
  if (outcome.kind) return FAIL("Python cannot start: %s", outcome.message);
  wchar_t* name = PYTHON(wchar_t*, Py_DecodeLocale, const char*, size_t*)(interpreter, NULL);
  PYTHON(void, Py_SetProgramName, wchar_t*)(name);
  PYTHON(void, Py_InitializeEx, int)(0);
  PYTHON(void*, PyEval_SaveThread, void)();
  embedded = python;
  embedder = getpid();
  return true;
}

static void connect_to_python(void) {
  struct sigaction interrupt;
  sigaction(SIGINT, NULL, &interrupt);
  void* python = RTLD_DEFAULT;
  int (*is_running)(void) = PYTHON(int, Py_IsInitialized, void);
  if ((is_running && is_running()) || start_python(&python)) {
    char script[sizeof CONNECT + 64];
    snprintf(script, sizeof script, CONNECT, library, (void*)&dispatch, failure);
    int state = PYTHON(int, PyGILState_Ensure, void)();
    if (PYTHON(int, PyRun_SimpleString, const char*)(script)) (void)FAIL("Python has no ctypes.");
    PYTHON(void, PyGILState_Release, int)(state);
  }
  sigaction(SIGINT, &interrupt, NULL);
}

/* At load, since the path may be relative to a directory that the host later leaves. */
__attribute__((constructor)) static void find_library(void) {
  Dl_info found;
  if (!dladdr((void*)find_library, &found) || !realpath(found.dli_fname, library)) *library = 0;
}

/* exit() destroys jaxlib's static objects, yet other threads and the host's own destructors may go
   on calling. A collection would then free compiler objects that point into the destroyed ones. */
static void stop_collecting(void* unused) {
  if (embedder != getpid()) return; /* After a fork, the GIL's holder may be gone. */
  void* python = embedded;
  int state = PYTHON(int, PyGILState_Ensure, void)();
  PYTHON(int, PyGC_Disable, void)();
  PYTHON(void, PyGILState_Release, int)(state);
}

/* The main thread's own destructors run before every static one. A handler given to atexit() would
   run after those that are registered later, as jaxlib's are. */
int __cxa_thread_atexit_impl(void (*)(void*), void*, void*) __attribute__((visibility("default")));

__attribute__((constructor)) static void watch_for_exit(void) {
  if (syscall(SYS_gettid) == getpid()) __cxa_thread_atexit_impl(stop_collecting, NULL, library);
}

/* A host's LeakSanitizer cannot see into Python's arenas, and would report all that they lead to. */
void __lsan_disable(void) __attribute__((weak, visibility("default")));
void __lsan_enable(void) __attribute__((weak, visibility("default")));

void tailrace_call(int index, const Word* arguments, void* result, TF_Status* status) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (__lsan_disable) __lsan_disable();
  pthread_once(&once, connect_to_python);
  if (status) TF_SetStatus(status, dispatch ? TF_OK : TF_FAILED_PRECONDITION, failure);
  if (dispatch) dispatch(index, arguments, result, status);
  else if (!status) fprintf(stderr, "%s\n", failure);
  if (__lsan_enable) __lsan_enable();
}
