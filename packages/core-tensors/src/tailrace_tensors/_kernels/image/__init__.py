"""Image kernels: resizing, cropping, colour, boxes and file formats."""
