"""The crossing between C and Python: memory, handles, and the conversion of arguments."""
