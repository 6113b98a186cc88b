"""All the formats, in the order in which they are tried on a line."""

from . import (
    bazel,
    ci,
    cmake,
    compilers,
    configure,
    cuda,
    distcc,
    downloads,
    generic,
    linkers,
    make,
    msvc,
    ninja,
    packagers,
    python,
    shell,
    testing,
)

# Within a role, a family with narrow patterns stands before one with wide patterns.
_FAMILIES = (
    make,
    ninja,
    cmake,
    configure,
    bazel,
    cuda,
    distcc,
    msvc,
    python,
    linkers,
    compilers,
    testing,
    ci,
    packagers,
    downloads,
    shell,
)

FORMATS = (
    *sorted((form for family in _FAMILIES for form in family.FORMATS), key=lambda form: form.role),
    *generic.FORMATS,
)
