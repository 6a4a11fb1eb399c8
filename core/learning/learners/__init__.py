"""Fits the libraries' learners, and converts each into a plain form in `models`.

`trainer.fit` runs on the calling thread, so call it from `in_parallel` or `cancellable`, within
`one_blas_thread`.
"""
