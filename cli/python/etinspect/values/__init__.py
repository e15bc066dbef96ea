"""Logs the values that a model computes, in ExecuTorch and in eager PyTorch."""
