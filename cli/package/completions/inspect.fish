# The program prints the script, so it always matches the installed version.
etinspect --completions fish | source
