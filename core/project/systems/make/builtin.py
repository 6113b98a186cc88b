"""The variables that GNU make defines by itself, as `make -p -f /dev/null` lists them."""

from .variables import UNKNOWN

_CXX = {
    "COMPILE": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "LINK": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
}
# These differ between versions and systems, or serve rules that are not implemented here.
_UNKNOWN = (
    "F77 F77FLAGS GET CO COFLAGS CHECKOUT,v LINT LINT.c M2C PC TEX TEXI2DVI WEAVE CWEAVE "
    "TANGLE CTANGLE LEX.l LEX.m YACC.y YACC.m PREPROCESS.F PREPROCESS.S PREPROCESS.r "
    "COMPILE.def COMPILE.mod COMPILE.p COMPILE.r LINK.p LINK.r"
)
# `make -R` leaves these out.
FOR_RULES = {
    "CC": "cc",
    "CXX": "g++",
    "CPP": "$(CC) -E",
    "FC": "f77",
    "OBJC": "cc",
    "AS": "as",
    "LD": "ld",
    "AR": "ar",
    "ARFLAGS": "rv",
    "RM": "rm -f",
    "LEX": "lex",
    "YACC": "yacc",
    "MAKEINFO": "makeinfo",
    "OUTPUT_OPTION": "-o $@",
    "COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.S": "$(CC) $(ASFLAGS) $(CPPFLAGS) $(TARGET_MACH) -c",
    "COMPILE.s": "$(AS) $(ASFLAGS) $(TARGET_MACH)",
    "COMPILE.f": "$(FC) $(FFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.F": "$(FC) $(FFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.m": "$(OBJC) $(OBJCFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "LINK.S": "$(CC) $(ASFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_MACH)",
    "LINK.s": "$(CC) $(ASFLAGS) $(LDFLAGS) $(TARGET_MACH)",
    "LINK.f": "$(FC) $(FFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.F": "$(FC) $(FFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.m": "$(OBJC) $(OBJCFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.o": "$(CC) $(LDFLAGS) $(TARGET_ARCH)",
    **{f"{verb}.cc": text for verb, text in _CXX.items()},
    **{f"{verb}.{suffix}": f"$({verb}.cc)" for verb in _CXX for suffix in ("cpp", "C")},
    **dict.fromkeys(_UNKNOWN.split(), UNKNOWN),
}
ABOUT_MAKE = {
    "MAKE": "make",
    "MAKE_COMMAND": "make",
    ".SHELLFLAGS": "-c",
    **dict.fromkeys(("MAKE_VERSION", "MAKE_HOST", "MAKE_TERMOUT", "MAKE_TERMERR"), UNKNOWN),
    **dict.fromkeys((".FEATURES", ".VARIABLES", ".INCLUDE_DIRS", ".LIBPATTERNS"), UNKNOWN),
    **dict.fromkeys((".SHELLSTATUS", "MAKEOVERRIDES", "SUFFIXES"), UNKNOWN),
}
