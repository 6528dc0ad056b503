"""The `crosscheck` command. Heavy packages load only once a command needs them."""
