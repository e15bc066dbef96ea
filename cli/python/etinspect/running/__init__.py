"""Runs programs with ExecuTorch, each time in a new process."""
