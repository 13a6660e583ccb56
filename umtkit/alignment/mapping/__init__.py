"""Mapping two spaces of word vectors into one."""
