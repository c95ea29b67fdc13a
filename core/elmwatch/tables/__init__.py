"""Flow tables, from bytes to typed frames whose columns have one name whoever wrote them.

    source → delimited | jsonrows | parquet → numbers, times → reading.Table

`header` tells which of the `dialects` the column names belong to. `normalising` holds what training
and serving must do alike, and `labelled` is a table as training takes it.
"""
