"""Kernels written from the mathematics of NPBench's, mostly at its "paper" sizes."""
