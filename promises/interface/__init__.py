"""What a package offers to programs, as a table that can be written down and compared."""

# Each key is a name and one of its members, or "" for the name itself. Each value is a kind, such
# as "def", and perhaps a parameter list: "def (x, axis=None)".
Interface = dict[tuple[str, str], str]
