"""From `NodeDef`s to running code.

    lowering → pruning → hoisting → partition → execution, which calls tracing

`ir` is the form that they share, and `plan` strings them together.
"""
