"""Finds by arithmetic and shape, never by a word, which rows of a report sum up or head which others."""
