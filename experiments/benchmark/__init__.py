"""The parts of `operators_benchmark.py`: its cases, and how gajax and each peer run them."""
