"""The offline trainer: it selects features, and fits and tunes one check node per attack."""
