"""Reads the files of a CMake project and its build folder."""
