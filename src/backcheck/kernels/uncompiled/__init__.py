"""NumPy versions of the kernels that a default scan uses, with the same names and arguments.

Each agrees with its kernel to within rounding, and gives a row the same answer in any batch.
"""
