"""Tells what code did, from its syntax tree and its run.

`syntax` (Python) and `sql` parse code into the types in `terms`, which the checks use too.
`method` and `sql_method` turn those into "How it was computed", in the words of `phrasing`.
"""
