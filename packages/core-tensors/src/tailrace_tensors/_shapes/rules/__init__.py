"""The shape rules, a module for each family of ops."""
