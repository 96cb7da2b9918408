import pickle

import pytest

from tailrace_base import errors

# In the order of their status codes, which start at 1.
NAMES = """
    Cancelled Unknown InvalidArgument DeadlineExceeded NotFound AlreadyExists PermissionDenied
    ResourceExhausted FailedPrecondition Aborted OutOfRange Unimplemented Internal Unavailable
    DataLoss Unauthenticated
""".split()  # noqa: SIM905


@pytest.mark.parametrize(("code", "name"), list(enumerate(NAMES, 1)))
def test_codes(code, name):
    cls = getattr(errors, f"{name}Error")
    assert errors.exception_type_from_error_code(code) is cls
    assert errors.error_code_from_exception_type(cls) == cls("why").error_code == code
    assert issubclass(cls, errors.OpError)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (errors.NotFoundError("why"), (None, None, 5, {})),
        (errors.NotFoundError("node", "op", "why"), ("node", "op", 5, {})),
        (errors.NotFoundError(None, None, "why", {"k": "v"}), (None, None, 5, {"k": "v"})),
        (errors.OpError(None, None, "why", 9, {"k": "v"}), (None, None, 9, {"k": "v"})),
    ],
)
def test_both_forms_and_pickling(error, expected):
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (type(each), str(each), each.message) == (type(error), "why", "why")
        assert (each.node_def, each.op, each.error_code, each.experimental_payloads) == expected
