"""The plain forms in which fitted learners predict and are saved, with no library's classes.

Each takes a matrix with a column per variable. Categories are codes from 0, and unknown is NaN.
"""
