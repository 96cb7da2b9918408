"""Scenarios of AutoGraph. Each yields steps, which run alike on TensorFlow and on tailrace."""

import functools

SCALE = 1


def _on(tf, f, *values, spec=None):
    """A step for each value, which is passed as a tensor."""
    traced = tf.function(f, input_signature=spec and [spec])
    for value in values:
        yield lambda value=value: traced(tf.constant(value))


def branches(tf):
    def sign(x):
        if x > 0:
            name, y = "plus", x
        elif x < 0:
            name, y = "minus", -x
        else:
            name, y = "zero", 100
        return name, y

    def early(x):
        if x > 1:
            return {"a": x}
        y = x * 2
        if y < 0:
            return {"a": y}
        return {"a": y - 7}

    def logic(x):
        big = x > 0 and x * x > 3
        return (
            big,
            x < 0 or not big,
            0 < x < 2,
            x if big else -x,
            None or x,
            x.shape.as_list() and x,
        )

    def parts(x):
        state = {"a": x, "b": [x, x]}
        holder = functools.partial(int)
        holder.value = x
        if x > 0:
            state["a"] += 1
            state["b"][1] = x * 3
            holder.value = -x
        return state, holder.value

    def effects(x):
        if x > 0:
            count.assign_add(x)
        return count + 0

    def one_element(x):
        if tf.reshape(x > 0, [1, 1]):
            x += 1
        return x

    count = tf.Variable(0)
    for f in (sign, early, logic, parts, effects, one_element):
        yield from _on(tf, f, 2, -3, 0, 1)


def bad_branches(tf):
    def undefined(x):
        if x > 0:
            y = x
        return y

    def undefined_in_python(x):
        if x is None:
            y = x
        try:
            return y
        except UnboundLocalError:
            return -1

    def one_return(x):
        if x > 0:
            return x

    def dtypes(x):
        return x if x > 0 else 0.5

    def structures(x):
        y = x
        if x > 0:
            y = x, x
        return y

    def none(x):
        y = None
        if x > 0:
            y = x
        return y

    def not_boolean(x):
        if x:
            x += 1
        return x

    def not_scalar(x):
        if tf.stack([x, x]) > 0:
            x += 1
        return x

    def unused(x):
        if x > 0:
            y = object()
            x += y is not None
        return x

    for f in (undefined, undefined_in_python, one_return, dtypes, structures, none):
        yield from _on(tf, f, 1)
    for f in (not_boolean, not_scalar, unused):
        yield from _on(tf, f, 1)


def while_loops(tf):
    def collatz(n):
        steps = 0
        while n > 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        return steps

    def jumps(n):
        i, total = tf.constant(0), 0
        while i < 10:
            i += 1
            if i % 2 == 0:
                continue
            if i > n:
                break
            total += i
        return i, total

    def in_python(n):
        i = 0
        while i < 3:
            n, i = n * 2, i + 1
        return n

    def effect_in_condition(n):
        left.assign(n)
        while left.assign_sub(1) > 0:
            n += 10
        return n, left + 0

    left = tf.Variable(0)
    for f in (collatz, jumps, in_python, effect_in_condition):
        yield from _on(tf, f, 6, 1)


def for_ranges(tf):
    def digits(bounds):
        total = bounds[0] * 0
        for i in tf.range(bounds[0], bounds[1], bounds[2]):
            total = total * 10 + i
        return total

    yield from _on(tf, digits, [0, 4, 1], [1, 8, 3], [7, 1, -2], [2, 2, 1], [0.5, 2.0, 0.5])

    def triangle(n):
        total = 0
        for i in range(n):
            for j in range(1, i):
                if j == 3:
                    break
                total += i * j
        return total

    def last(n):
        for i in tf.range(n):
            pair = i, tf.fill([i], 1.0)
        return pair

    def collected(n):
        array = tf.TensorArray(tf.int32, 0, dynamic_size=True)
        for i in tf.range(n):
            if i != 1:
                array = array.write(array.size(), i * i)
        return array.stack(), len(array)

    def growing(n):
        x = tf.ones([1])
        for _ in tf.range(n):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(x, tf.TensorShape([None]))]
            )
            x = tf.concat([x, x * 2], 0)
        return x

    yield from _on(tf, triangle, 6, -1)
    yield from _on(tf, last, 3, 0)
    yield from _on(tf, collected, 4)
    yield from _on(tf, growing, 2, 0)


def for_rows(tf):
    def horner(rows):
        total = tf.zeros([2])
        for row in rows:
            total = total * 2 + row
        return total

    def gradient(rows):
        with tf.GradientTape() as tape:
            tape.watch(rows)
            y = horner(rows) ** 2
        return tape.gradient(y, rows)

    for f in (horner, gradient):
        yield from _on(tf, f, [[1.0, 2], [3, 4]])
        yield from _on(tf, f, [[1.0, 2]], [[1.0, 2]] * 3, spec=tf.TensorSpec([None, 2]))

    def joined(words):
        text = ""
        for word in words:
            text += word
        return text

    yield from _on(tf, joined, ["a", "bc"], "a")

    @tf.function
    def sizes(ragged):
        total = 0
        for row in ragged:
            total = total * 10 + len(row)
        return total

    yield lambda: sizes(tf.ragged.constant([[1, 2], [], [3]]))

    def unrolled(x):
        found = []
        for i, (a, b) in enumerate(zip([1, 2, 3], [x, x, x])):
            if i == 2:
                break
            found.append(a * b)
        return found

    yield from _on(tf, unrolled, 5)


def bad_loops(tf):
    def dtype(n):
        x = 0
        for _ in tf.range(n):
            x = 0.5
        return x

    def shape(n):
        x = tf.ones([1])
        for _ in tf.range(n):
            x = tf.concat([x, x], 0)
        return x

    def structure(n):
        x = n
        for _ in tf.range(n):
            x = [n, n]
        return x

    def returns(n):
        for i in tf.range(n):
            if i > 1:
                return i
        return n

    def python_break(n):
        for i in range(3):
            if n > i:
                break
        return n

    for f in (dtype, shape, structure, returns, python_break):
        yield from _on(tf, f, 2)


def builtins(tf):
    def numbers(x):
        return len(x), abs(x), int(x[0]), float(len(x)), int(tf.constant("12")), range(len(x))

    yield from _on(tf, numbers, [-1.5, 2.0])
    yield from _on(tf, numbers, [-1.5, 2.0], spec=tf.TensorSpec([None]))

    def plain(x):
        return x + max([1, 3], key=lambda y: -y) + int("11", 2) + len(sorted({2, 1})) + min(4, 5)

    yield from _on(tf, plain, 0)


def calls(tf):
    def relu(x):
        if x < 0:
            x *= 0
        return x

    class Base:
        def __call__(self, x, shift=0):
            return relu(x) + shift

        @classmethod
        def make(cls, x):
            return cls()(x) if x > -5 else x

    class Layer(Base):
        def __call__(self, x):
            if x > 1:
                return super().__call__(x, shift=10)
            return x

    def decorated(f):
        @functools.wraps(f)
        def wrapper(*args):
            return f(*args) + 1

        return wrapper

    pair = (lambda x: x if x > 0 else -x), (lambda y: y if y < 0 else -y)
    callees = Layer(), Base.make, functools.partial(Base(), shift=3), decorated(relu), *pair
    for callee in callees:
        yield from _on(tf, callee, 2, -2)
        yield from _on(tf, lambda x: callee(x), -2)  # noqa: B023 - It runs at once.
    yield from _on(tf, lambda x: tf.map_fn(relu, x), [1, -1])
    yield from _on(tf, tf.autograph.experimental.do_not_convert(relu), 1)
    yield lambda: tf.function(relu, autograph=False)(tf.constant(1))
    yield from _on(tf, lambda x: tf.autograph.experimental.do_not_convert(relu)(x), 1)
    yield lambda: tf.function(tf.autograph.to_graph(relu), autograph=False)(tf.constant(-1))
    yield lambda: tf.autograph.to_graph(relu)(tf.constant(-1))
    shallow = tf.autograph.to_graph(Base.__call__, recursive=False)
    yield lambda: tf.function(shallow, autograph=False)(None, tf.constant(-1))


def python_as_it_is(tf):
    total = 0

    def scopes(x):
        global SCALE
        nonlocal total
        for i in range(3):
            SCALE, total = 2, total + i

        def inner(y, by=SCALE):
            """It has a docstring."""
            if y > 0:
                y *= by
            return y

        return [inner(x + i) for i in range(2) if i < 5], total

    def exceptions(x):
        try:
            if x is not None:
                raise KeyError(3)
        except KeyError as error:
            x += error.args[0]
        finally:
            x *= 2
        with tf.name_scope("block"):
            if x > 0:
                return x
            else:
                return -x

    def generator(x):
        def items():
            yield from (1, 2)

        for item in items():
            x += item
        else:
            x *= 2
        return x

    def deleted(x):
        y = x
        if x is not None:
            del y
        return sum(x * i for i in range(3)), f"{1 + 1:02}"

    def raises(x):
        if x > 0:
            raise ValueError("Both branches are traced.")

    def python_assert(x):
        assert x is not None, "never"
        return x

    for f in (scopes, exceptions, generator, deleted, raises, python_assert):
        yield from _on(tf, f, -1)
