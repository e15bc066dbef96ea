"""Which calls a recording makes, and with what arguments. Nothing here runs a program."""
