"""Lays unpacked packages out in a prefix, and makes them work there rather than under /usr.

A path is pointed at the prefix only if the file is there. What a package expects beside itself,
but the machine has under /usr, gets a link.
"""

import filecmp
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...base.walk import listing, walk
from ..files import MULTIARCH
from ..store import add_link, link_tree
from .unpack import folder_of, merged, read_unpacked

_USR = re.compile(r"(?:(?<=-[IL])|(?<![\w/.})$-]))/usr(?![\w.-])(?:/[\w.+@-]+)*")
_IN_LIB = re.compile(r"(?<=[ (])/lib/[\w.+/-]+")
_DESCRIPTION = re.compile(r"\.(pc|cmake|la|prl|pri)$|[-_]config$|Config\.sh$")
_ASSIGNMENT = re.compile(r"(?i)(prefix|dir)\w*\s*=\s*[\"']?$")
_JOINED = re.compile(r"""['"], *['"]([\w.+-]+)['"]\)""")  # os.path.join('/usr/lib', 'tool')
_BELOW_A_VARIABLE = re.compile(r"\$\{\w+\}/+((?:lib|libexec|s?bin|include|share)/[\w.+/-]+)")
_INTERPRETER = re.compile(r"#! ?/usr/bin/(?:env )?(python3|perl)\b(?![.\d])")


def lay_out(keys: Iterable[str], draft: Path, root: Path) -> None:
    """Fills `draft`, which will be renamed to `root`."""
    packages = {}
    for key in keys:
        if not _is_a_rival(files := folder_of(key) / "files", draft):
            packages[key] = read_unpacked(key)
            link_tree(files, draft)
    links = {link: to for each in packages.values() for link, to in each.links.items()}
    for link, target in links.items():
        is_here = target in links or _is_under(target, links) or os.path.lexists(draft / target)
        near = posixpath.relpath(target, posixpath.dirname(link) or ".")
        add_link(draft / link, near if is_here else _on_the_machine(target), draft)
        if not is_here and ".so." in target:  # CMake's files name the library by its version
            add_link(draft / target, _on_the_machine(target), draft)
    add_link(draft / "lib", "usr/lib", draft)
    relocation = _Relocation(draft, root)
    for path in dict.fromkeys(path for each in packages.values() for path in each.texts):
        relocation.rewrite(path)
    for path in sorted(relocation.expected, reverse=True):
        if ".." not in path and os.path.exists(found := _on_the_machine(path)):
            add_link(draft / path, found, draft)
    _link_plain_names(draft)
    _share_header_folders(draft)
    _write_xml_catalog(draft, root)


def _is_a_rival(files: Path, draft: Path) -> bool:
    """Whether the prefix has another version of one of the package's headers. One package's headers
    with the other's library would link, and then crash."""
    headers = (Path(top, name) for top, _, names in walk(files / "usr/include") for name in names)
    pairs = ((header, draft / header.relative_to(files)) for header in headers)
    return any(
        taken.is_file() and header.is_file() and not filecmp.cmp(header, taken, shallow=False)
        for header, taken in pairs
    )


def _link_plain_names(draft: Path) -> None:
    """Such as lua.pc for lua5.3.pc, which a script or a package for the default version adds."""
    for folder in (f"usr/lib/{MULTIARCH}", f"usr/lib/{MULTIARCH}/pkgconfig"):
        for name in sorted(listing(f"{draft}/{folder}"), reverse=True):
            found = re.fullmatch(r"([a-z]+)\d\.\d+(\.pc|\.so)", name)
            if found and not os.path.exists(f"/{folder}/{found[1]}{found[2]}"):
                add_link(draft / folder / f"{found[1]}{found[2]}", name, draft)


def _share_header_folders(draft: Path) -> None:
    """A header may include a neighbour in quotes, which another package has put under /usr."""
    for folder, _, files in walk(top := draft / "usr/include"):
        if files and Path(folder) not in (top, top / MULTIARCH):
            theirs = f"/{os.path.relpath(folder, draft)}"
            for name in listing(theirs):
                add_link(Path(folder, name), f"{theirs}/{name}", draft)


def _is_under(path: str, links: dict[str, str]) -> bool:
    return any(str(parent) in links for parent in Path(path).parents)


def _on_the_machine(path: str) -> str:
    unmerged = path.removeprefix("usr")
    return unmerged if os.path.exists(unmerged) and not os.path.exists(f"/{path}") else f"/{path}"


def perl_folders(root: Path) -> tuple[str, ...]:
    """Compiled modules are in a folder named after the machine's Perl, such as 5.36."""
    own = Path(f"/usr/lib/{MULTIARCH}/perl").glob("5.*")
    versions = sorted({".".join(folder.name.split(".")[:2]) for folder in own})
    compiled = (f"{root}/usr/lib/{MULTIARCH}/perl5/{version}" for version in versions)
    return (f"{root}/usr/share/perl5", *compiled)


class _Relocation:
    def __init__(self, draft: Path, root: Path) -> None:
        self._draft, self._root = draft, root
        self.expected: set[str] = set()

    def rewrite(self, path: str) -> None:
        file = self._draft / path
        text = os.fsdecode(file.read_bytes())
        describes, is_script = bool(_DESCRIPTION.search(path)), path.endswith(".so")

        def moved(found: re.Match[str]) -> str:
            before = text[max(0, found.start() - 30) : found.start()]
            joined = _JOINED.match(text, found.end())
            whole = f"{found[0]}/{joined[1]}" if joined else found[0]
            is_ours = describes or _ASSIGNMENT.search(before) or not os.path.exists(whole)
            is_here = os.path.exists(f"{self._draft}{whole}")
            return f"{self._root}{found[0]}" if is_ours and is_here else found[0]

        # A linker script in place of libx.so may name the library under /lib.
        new = _USR.sub(moved, _IN_LIB.sub(self._under_usr, text) if is_script else text)
        if interpreter := _INTERPRETER.match(new):
            new = f"#!{self._launcher(interpreter[1])}{new[interpreter.end() :]}"
        if path.endswith(".pc"):
            self.expected.update(_paths_in_pc(text))
        elif path.endswith(".cmake"):
            self.expected.update(merged(each) for each in _BELOW_A_VARIABLE.findall(text))
        if new != text:
            # The file is a hard link into the store, so it is replaced and not written to.
            changed = file.with_name(f".{file.name}.new")
            changed.write_bytes(os.fsencode(new))
            shutil.copymode(file, changed)
            changed.replace(file)

    def _under_usr(self, found: re.Match[str]) -> str:
        return f"/usr{found[0]}" if os.path.exists(f"{self._draft}/usr{found[0]}") else found[0]

    def _launcher(self, interpreter: str) -> Path:
        """Runs the machine's interpreter with the prefix's modules, which nothing else may see."""
        file = self._draft / "interpreters" / interpreter
        if not file.exists():
            variable, folders = "PERL5LIB", perl_folders(self._root)
            if interpreter != "perl":
                variable, folders = "PYTHONPATH", (f"{self._root}/usr/lib/python3/dist-packages",)
            add = f"{variable}={shlex.quote(':'.join(folders))}${{{variable}:+:${variable}}}"
            file.parent.mkdir(exist_ok=True)
            file.write_text(f'#!/bin/sh\n{add} exec /usr/bin/{interpreter} "$@"\n')
            file.chmod(0o755)
        return self._root / "interpreters" / interpreter


def _paths_in_pc(text: str) -> Iterator[str]:
    values: dict[str, str] = {}
    for name, sign, value in re.findall(r"(?m)^([\w.]+)\s*([=:])\s*(.*)", text):
        value = re.sub(r"\$\{(\w+)\}", lambda used: values.get(used[1], ""), value)
        if sign == "=":
            values[name] = value
        yield from (path[1:] for path in _USR.findall(value) if path.count("/") > 2)


def _write_xml_catalog(draft: Path, root: Path) -> None:
    """Lists the prefix's DocBook files, which xsltproc would otherwise fetch from the web."""
    found = sorted(draft.glob("usr/share/xml/**/catalog*.xml"))
    uris = ((root / each.relative_to(draft)).as_uri() for each in found)
    entries = "".join(f'<nextCatalog catalog="{uri}"/>\n' for uri in uris)
    space = "urn:oasis:names:tc:entity:xmlns:xml:catalog"
    (draft / "catalog.xml").unlink(missing_ok=True)
    (draft / "catalog.xml").write_text(f'<catalog xmlns="{space}">\n{entries}</catalog>\n')
