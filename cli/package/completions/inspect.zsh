#compdef inspect etinspect
# The program prints the script, so it always matches the installed version.
eval "$(etinspect --completions zsh)"
_etinspect_complete "$@"
