"""Flow tables, from bytes to typed frames whose columns have one name whoever wrote them.

    source  ->  delimited | jsonlines | parquet  ->  cells  ->  reading.Table

`dialects` recognises the writer from the column names. `labels` and `normalising` hold what
training and serving must do alike.
"""
