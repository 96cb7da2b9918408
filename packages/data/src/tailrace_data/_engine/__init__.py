"""What runs a pipeline: chunks of elements, the cursors that pull them, and tuned threads."""
