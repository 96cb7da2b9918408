"""What runs within a model's sandbox: from the bytes of requests to the bytes of answers.

Parsing, batching and printing thus spend their own tenant's cores and memory, and a fault in them
reaches no further than the model could.
"""
