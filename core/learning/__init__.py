"""Learners, the folds and scores that judge them, and the plain forms in which they are saved.

A learner takes a bare matrix with a column per variable. Categories are codes from 0, and
unknown is NaN:

    variables = describe(frame)                                  # frame is Table.variables(...)
    examples = Examples(as_matrix(variables, frame), y, 2, weights, households,
                        category_counts(variables))
    folds = deal(households, 5, seed, classes=y)                 # or spatial_blocks(xy)
    predictor = fit("boosted", examples.take(folds != 0), progress, leaves=15)
    class_scores(y[folds == 0], predictor.predict(examples.x[folds == 0]))

`fit` runs on the calling thread, so call it from `in_parallel` or `cancellable`, and within
`one_blas_thread` for "linear", "svm" and "network". The learners are the keys of `LEARNERS`, and
the keywords are the fields of `LearnerSettings`.

A predictor is one of these `@stored` forms, which importing `model.py` registers:

    TreeEnsemble (trees.py)         every tree learner; `library_trees.py` converts the libraries'
    Perceptron (smooth.py)          a neural network or, with no hidden layer, a linear model
    KernelMachine (smooth.py)       a support vector machine
    Blend, Stack (combined.py)      weighted means and votes of other predictors; stacking

Its `predict` releases the GIL and takes 32- or 64-bit floats in either memory order. `Model` adds
the names, categories and ranges of the fields, and is what `predict` and `explainmodel` open.
"""
