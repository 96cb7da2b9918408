"""AutoGraph: Python's control flow is rewritten as calls, which stage it if it is on tensors."""
