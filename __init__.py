"""A terminal build assistant for large C++ and CUDA projects."""

__version__ = "0.1.0"
