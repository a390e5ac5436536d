"""How work runs: compiled kernels, threads, progress and cancelling."""
