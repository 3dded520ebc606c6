"""Tells what code did, from its syntax tree and its run."""
