"""The toolbox: a folder per group, and in it a file per tool that adapts one function of `core`.

Listing the tools imports nothing heavy. NumPy and the rest are imported when a tool runs.
"""
