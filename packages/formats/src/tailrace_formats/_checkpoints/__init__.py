"""Checkpoints. `reader` joins slices from `bundle` (V2) or `v1`, which both keep a `table`."""
