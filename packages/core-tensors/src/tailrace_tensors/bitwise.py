"""`tf.bitwise`: operations on the bits of integers."""

from tailrace_tensors._factories import adopt, binary, unary

__all__ = ["bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"]

bitwise_and = binary("BitwiseAnd", "The bits that are set in both.")
bitwise_or = binary("BitwiseOr", "The bits that are set in either.")
bitwise_xor = binary("BitwiseXor", "The bits that are set in just one.")
invert = unary("Invert", "Every bit flipped.")
left_shift = binary("LeftShift", "The bits of `x`, moved `y` places up.")
right_shift = binary("RightShift", "The bits of `x`, moved `y` places down. The sign is kept.")

adopt(globals())
