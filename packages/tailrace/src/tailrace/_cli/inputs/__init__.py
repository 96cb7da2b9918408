"""From what people type and save to the arrays that a model takes."""
