"""Where TF1's graphs meet eager code."""

import pytest

import tailrace as tf

v1 = tf.compat.v1


def test_without_eager_execution_ops_join_the_default_graph():
    v1.disable_eager_execution()
    try:
        v1.reset_default_graph()
        total = tf.Variable(2) + 3
        assert total.graph is v1.get_default_graph() and not tf.executing_eagerly()
        with v1.Session():
            v1.global_variables_initializer().run()
            assert total.eval() == 5
    finally:
        v1.enable_eager_execution()
        v1.reset_default_graph()
    assert (tf.constant(2) + 3).numpy() == 5


def test_each_session_has_its_own_variables_but_shares_eager_ones():
    shared = tf.Variable(10)
    with tf.Graph().as_default() as graph:
        own = tf.Variable(0)
        bump = own.assign_add(1) + shared
    first, second = v1.Session(graph=graph), v1.Session(graph=graph)
    first.run(own.initializer)
    second.run(own.initializer)
    assert [first.run(bump), first.run(bump), second.run(bump)] == [11, 12, 11]
    shared.assign(20)
    assert second.run(bump) == 22


def test_gradients_of_an_imported_graph():
    with tf.Graph().as_default() as graph:
        tf.pow(v1.placeholder(tf.float32, [2], name="x"), 3.0, name="y")
    with v1.Session(graph=tf.Graph()) as session:
        x, y = tf.import_graph_def(graph.as_graph_def(), return_elements=["x:0", "y:0"])
        assert y.shape == [2]
        assert session.run(tf.gradients(y, x)[0], {x: [1, 2]}).tolist() == [3, 12]


def test_gradients_need_a_graph():
    with pytest.raises(RuntimeError, match="GradientTape"):
        tf.gradients(tf.constant(1.0), tf.constant(1.0))


def test_tensors_of_two_graphs_do_not_mix():
    with tf.Graph().as_default():
        x = tf.constant(1.0)
    with tf.Graph().as_default(), pytest.raises(ValueError, match="another graph"):
        x + 1


def test_print_writes_when_its_tensor_is_computed(capfd):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.int32, [3])
        shown = v1.Print(x + 1, [x], "x is ", first_n=1, summarize=2)
        assert [session.run(shown, {x: [1, 2, 3]}).tolist() for _ in "12"] == [[2, 3, 4]] * 2
    assert capfd.readouterr().err == "x is [1 2...]\n"
