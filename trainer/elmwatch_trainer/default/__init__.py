"""The default recipe.

For each attack and each fold, a machine grows in rounds: score the rows, sample those near the
boundary (`sampling`), draw neurons between them (`drawing`), keep the useful ones and solve for
the output weights (`solving`). An optimiser then sets its size and ridge (`tuning`). The node is
the mean of the folds' machines, and their scores on the rows that each did not see set all
thresholds together (`thresholds`).
"""
