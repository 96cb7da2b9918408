"""The objects that users hold: tensors, shapes, specs, variables and composite tensors."""
