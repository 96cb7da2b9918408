"""The functions of the C API that need Python, under their C names."""
