"""Ops on things that last: variables, tensor lists, tables and generators."""
