"""The server's side of its models: who may use them, which versions run, and their queues."""
