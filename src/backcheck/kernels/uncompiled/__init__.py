"""NumPy twins of the kernels that a default scan uses, each with its kernel's name and arguments.

A twin does its kernel's arithmetic in the same order, so their answers are equal to the last bit.
"""
