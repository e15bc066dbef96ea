# The program prints the script, so it always matches the installed version.
eval "$(etinspect --completions bash)"
