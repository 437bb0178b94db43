"""Private: marking functions as kernels, and compiling them."""
