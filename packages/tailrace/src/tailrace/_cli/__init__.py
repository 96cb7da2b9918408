"""The `tailrace` command. `app` holds its flags, and imports the rest when a command runs."""
