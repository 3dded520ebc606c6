"""Reads files into typed Parquet. Start at `reader.read_dataset`.

For a file that is not cached, `loading` gets a `Grid` for each table from `formats`. `building` then sets
aside the rows that are not data (`layout`), types the columns (`values`) and writes them (`profile`).
"""
