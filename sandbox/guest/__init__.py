"""All that runs inside a sandbox. It imports nothing from outside this folder but the analysis libraries."""
