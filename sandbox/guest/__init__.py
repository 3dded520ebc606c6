"""The code that runs inside a sandbox. It imports only from this package and the analysis libraries.

`main` starts the `supervisor`, which loads the `tables` once and forks a `child` for each `attempt`.
`monitor` enforces the `limits`, `capture` records what the code did, and `wire` carries it to the host.
"""
