"""Debian packages go into a private prefix whole, or not at all."""

import os
import resource
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from buildmedic.core.changes import journal
from buildmedic.core.changes.action import FixError
from buildmedic.core.changes.actions.install import InstallPackages
from buildmedic.core.changes.actions.store import Store
from buildmedic.core.changes.entries import Fix
from buildmedic.core.packages import private, space
from buildmedic.core.packages.debian import index
from buildmedic.core.packages.debian.apt import has_apt
from buildmedic.core.packages.files import MULTIARCH
from buildmedic.core.packages.need import Need
from buildmedic.core.packages.selection import PackageRequest
from buildmedic.core.packages.store import Downloads, PackageError
from buildmedic.core.project.overrides import Override, stored
from support.fixing import Project

pytestmark = pytest.mark.skipif(not has_apt(), reason="needs apt")

TWO = {f"lib{name}-dev": {f"usr/include/{name}.h": "\n"} for name in ("quince", "medlar")}
IN_A_PROCESS = """
import os, sys
from buildmedic.core.packages import need, private, selection, store
request = selection.PackageRequest((need.Need("header", "medlar.h"),))
private.install(sys.argv[1], request, dict(os.environ), store.Downloads(), "other")
"""


def root():
    return Path(private.root_for("/src/app", "/src/app/build"))


def install(name, kind="header", limit=None):
    request = PackageRequest((Need(kind, name),))
    private.install(str(root()), request, dict(os.environ), Downloads(limit), name)


def headers():
    return sorted(path.name for path in root().glob("usr/include/*.h"))


def shared_library(folder, name, source, *flags):
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,lib{name}.so", "-o", f"lib{name}.so"]
    subprocess.run([*command, "-xc", "-", *flags], input=source.encode(), cwd=folder, check=True)
    return (folder / f"lib{name}.so").read_bytes()


def test_a_repaired_program_runs_from_a_plain_shell_and_a_copy_outlives_undo(server, tmp_path):
    pip = shared_library(tmp_path, "pip", "int pip(void) { return 7; }")
    source = "int pip(void); int quince(void) { return pip(); }"
    quince = shared_library(tmp_path, "quince", source, "-L.", "-lpip", "-Wl,-rpath,/usr/lib/pips")
    packages = TWO | {
        "libquince-dev": {
            "usr/include/quince-1/quince.h": "int quince(void);\n",
            "usr/lib/libquince.so": quince,
            "usr/lib/pkgconfig/quince.pc": "prefix=/usr\nName: q\nDescription: q\nVersion: 1\n"
            "Cflags: -I${prefix}/include/quince-1\nLibs: -lquince\n",
        },
        "libpip1": {"usr/lib/pips/libpip.so": pip},
    }
    server.serve_debs(packages, {"libquince-dev": "libpip1"})
    files = {
        "Makefile": "FLAGS = $(shell pkg-config --cflags --libs quince)\n"
        "app: a.c\n\t$(CC) $(LDFLAGS) -o app a.c $(FLAGS)\n",
        "a.c": "#include <quince.h>\n#include <medlar.h>\nint main(void) { return quince(); }\n",
    }
    project = Project(tmp_path / "p", files)
    checks = project.answer("doctor", "--json")["checks"]
    assert [each["title"] for each in checks if each["status"] == "fail"] == ["Dependency quince"]
    assert not server.requests
    answer = project.answer("repair", "--yes", "--json", "make")
    assert [(each["id"], each["outcome"]) for each in answer["repairs"]] == [
        ("install-package", "passed")
    ]
    assert "apt install libquince-dev libmedlar-dev" in str(answer["repair"]["receipt"])
    assert subprocess.run([tmp_path / "p/app"], env={}).returncode == 7
    assert space.space().used > space.space().unneeded == 0
    copy = shutil.copy(tmp_path / "p/app", tmp_path)
    project.buildmedic("undo", "--all", "--yes")
    left = (path.name for path in private.prefixes_folder().rglob("*") if not path.is_dir())
    assert set(left) == {"libpip.so", "libquince.so"}
    assert space.clean() > 0 and subprocess.run([copy], env={}).returncode == 7


def test_a_header_in_its_own_folder_and_a_versioned_module_get_plain_names(server):
    files = {
        "usr/include/fruit/mysql.h": "\n",
        f"usr/lib/{MULTIARCH}/pkgconfig/quince5.3.pc": "Name: q\n",
        f"usr/lib/{MULTIARCH}/pkgconfig/medlar-2.0.pc": "Name: m\n",
    }
    packages = {"default-libmysqlclient-dev": {"usr/share/a": ""}, "libfruit-dev": files}
    server.serve_debs(packages, {"default-libmysqlclient-dev": "libfruit-dev"})
    install("mysql.h")
    assert headers() == ["mysql.h"] or os.path.exists("/usr/include/mysql.h")
    modules = sorted(path.stem for path in root().rglob("*.pc") if "usr" in path.parts[-5:])
    assert modules == ["medlar-2.0", "quince", "quince5.3"]


def test_cmake_forgets_its_cached_copy_of_a_failed_search(server, tmp_path):
    server.serve_debs(TWO)
    lists = """cmake_minimum_required(VERSION 3.10)
        project(a NONE)
        find_path(QUINCE_DIR quince.h)
        set(QUINCE_DIRS ${QUINCE_DIR} CACHE PATH "")
        if(NOT QUINCE_DIR OR NOT QUINCE_DIRS)
          message(FATAL_ERROR "quince.h was not found")
        endif()
    """
    project = Project(tmp_path / "p", {"CMakeLists.txt": lists})
    answer = project.answer("repair", "--yes", "--json", "cmake", "-B", "build")
    assert [each["outcome"] for each in answer["repairs"]] == ["passed"]


def test_paths_and_links_lead_into_the_prefix_and_no_script_runs(server, tmp_path):
    files = {
        "usr/bin/quince-1": "#!/bin/sh\nprefix=/usr\n/usr/bin/env cat $prefix/share/quince/a "
        "/usr/share/quince/b /usr/share/quince/c\n",
        "usr/share/quince/a": "one ",
        "usr/share/quince/b": ("link", "/usr/share/quince/a"),
        "usr/share/quince/c": "two",
        "usr/include/net/quince.h": '#include "if.h"',
        "usr/lib/libquince.so": "GROUP ( /lib/libquince.so.1 )",
        "usr/lib/libquince.so.1": "",
        "usr/share/quince/env": ("link", "../../bin/env"),
    }
    script = (
        f"touch {tmp_path}/ran\nupdate-alternatives --install \\\n/usr/bin/q q /usr/bin/quince-1 9"
    )
    server.serve_debs({"quince": files}, postinst=script)
    install("quince-1", "program")
    assert subprocess.check_output([root() / "usr/bin/q"], env={}) == b"one one two"
    assert (root() / "usr/share/quince/env").samefile("/usr/bin/env")
    assert (root() / "usr/include/net/if.h").samefile("/usr/include/net/if.h")
    assert f" {root()}/usr/lib/libquince.so.1 " in (root() / "usr/lib/libquince.so").read_text()
    assert not (tmp_path / "ran").exists()


def test_the_right_package_is_chosen_among_several(server):
    server.serve_debs(
        {
            "libquince-dev": {"usr/include/quince/quince.h": "", "usr/include/quince/config.h": ""},
            "libbundler-dev": {
                "usr/include/bundler/quince.h": "",
                "usr/include/bundler/pear.h": "",
            },
            "libquince-mingw-dev": {"usr/include/quince.h": ""},
            "fruit": {"usr/include/pear.h": "", "usr/share/aclocal/pear-tree.m4": ""},
        }
    )
    index.make_index(os.environ)
    assert index.best_match(Need("header", "quince.h")).package == "libquince-dev"
    assert index.best_match(Need("header", "pear.h")).package == "fruit"
    assert index.best_match(Need("m4", "PEAR_TREE_CHECK")).package == "fruit"
    assert index.best_match(Need("header", "config.h")) is None


def test_a_program_in_a_bin_package_comes_with_its_data(server):
    data = "usr/share/vala-0.56/vapi/glib-2.0.vapi"
    server.serve_debs({"valac-bin": {"usr/bin/valac": ""}, "valac": {data: ""}})
    install("valac", "program")
    assert (root() / data).exists()


def test_each_failure_says_what_happened_and_leaves_the_prefix_as_it_was(server, tmp_path):
    server.serve_debs(
        TWO
        | {
            "a": {"usr/include/climbs.h": "", "usr/../../../../outside": ""},
            "b": {"usr/include/links.h": "", "usr/up": ("link", "../../..")},
        }
    )
    install("quince.h")
    deb = server.folder / "libmedlar-dev.deb"

    def refused(name, words, **options):
        with pytest.raises(PackageError, match=words):
            install(name, **options)
        assert headers() == ["quince.h"] and list(root().parent.iterdir()) == [root()]

    refused("climbs.h", "points outside the prefix")
    refused("links.h", "points outside the prefix")
    refused("nowhere.h", "no package has nowhere.h")
    refused("medlar.h", "over the limit", limit=10)
    deb.write_bytes(deb.read_bytes()[::-1])
    refused("medlar.h", "Hash Sum mismatch")
    deb.unlink()
    refused("medlar.h", "404")
    server.stop()
    refused("medlar.h", "connect")


def test_an_unsigned_source_is_not_used(server):
    server.serve_debs(TWO, options="")
    with pytest.raises(PackageError, match="cannot get the list of files"):
        install("quince.h")
    assert not root().exists()


def test_a_full_disk_and_a_kill_leave_nothing_half_done(server):
    server.serve_debs(TWO | {"libmedlar-dev": {"usr/include/medlar.h": "\n" * (9 << 20)}})
    install("quince.h")
    command = [sys.executable, "-c", IN_A_PROCESS, root()]
    # A limit on the size of a file stands in for a full disk.
    full = subprocess.run(
        command,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20)),
        capture_output=True,
        text=True,
    )
    assert "PackageError: cannot write to" in full.stderr and headers() == ["quince.h"]
    asked, killed = threading.Event(), threading.Event()
    server.on_request = lambda path: asked.set() or killed.wait(30)
    with subprocess.Popen(command) as process:
        assert asked.wait(30)
        process.kill()
    killed.set()
    assert headers() == ["quince.h"]
    install("medlar.h")
    assert (root() / "usr/include/medlar.h").stat().st_size == 9 << 20


def test_two_installations_at_once_both_arrive(server):
    server.serve_debs(TWO)
    with ThreadPoolExecutor() as pool:
        list(pool.map(install, ("quince.h", "medlar.h")))
    assert headers() == ["medlar.h", "quince.h"]
    private.uninstall(str(root()), private.contents_of(root()).installation)
    assert len(headers()) == 1


def test_an_installation_that_a_later_one_builds_on_is_undone_only_after_it(server, tmp_path):
    server.serve_debs(TWO)
    home, entries = str(tmp_path), []
    for name in "quince.h", "medlar.h":
        step = InstallPackages(str(root()), PackageRequest((Need("header", name),)), home)
        steps = step, Store(home, (Override("path", "CPATH", name),))
        entries.append(journal.apply(Fix("test", name, steps, home, home, os.environ), print))
    with pytest.raises(FixError, match="undo that fix first"):
        journal.drop(entries[0])
    journal.drop(entries[1])
    assert [each.value for each in stored(home)] == ["quince.h"]
    with pytest.raises(FixError, match="undo that fix first"):
        journal.undo(home, print, entries[0])
    for left in ["quince.h"], []:
        journal.undo(home, print)
        assert headers() == left


def test_of_two_versions_the_one_that_the_machine_has_parts_of_is_taken(server, monkeypatch):
    files = {
        f"libquince-{n}-dev": {f"usr/lib/fruit-{n}/include/quince/a.h": "\n"} for n in (13, 14)
    }
    server.serve_debs(files)
    index.make_index(os.environ)
    monkeypatch.setattr(os.path, "isdir", "/usr/lib/fruit-14/include".__eq__)
    assert index.best_match(Need("header", "quince/a.h")).package == "libquince-14-dev"


def test_two_versions_of_a_library_are_not_mixed(server):
    both = "usr/bin/quince-config"
    packages = {
        f"libquince{n}-dev": {"usr/include/quince.h": n, f"usr/include/only{n}.h": "\n", both: n}
        for n in "12"
    }
    server.serve_debs(packages)
    install("only2.h")
    install("quince-config", "program")
    assert private.contents_of(root()).debian == ["libquince2-dev"]
    install("only1.h")
    assert headers() == ["only2.h", "quince.h"]


def test_a_library_in_a_flavours_folder_is_found_and_a_stray_cmake_file_is_not(server):
    if os.path.exists("/usr/include/hdf5"):
        pytest.skip("needs a machine without HDF5")
    files = ("include/hdf5/serial/hdf5.h", f"lib/{MULTIARCH}/hdf5/serial/libhdf5.so")
    stray = {"usr/share/other/cmake/modules/QuinceConfig.cmake": "\n"}
    server.serve_debs({"libhdf5-dev": {f"usr/{x}": "\n" for x in files}, "other": stray})
    install("hdf5", "package")
    assert headers() == ["hdf5.h"] and (root() / f"usr/lib/{MULTIARCH}/libhdf5.so").exists()
    assert not index.best_match(Need("cmake", "Quince"))


def test_a_library_that_one_undo_has_kept_outlasts_the_next(server, tmp_path):
    server.serve_debs(TWO | {"libmedlar-dev": TWO["libmedlar-dev"] | {"usr/lib/libm.so.1": "\n"}})
    home, said = str(tmp_path), []
    for name in "quince.h", "medlar.h":
        step = InstallPackages(str(root()), PackageRequest((Need("header", name),)), home)
        journal.apply(Fix(name, name, (step,), home, home, dict(os.environ)), print)
    os.utime(root() / "usr/lib/libm.so.1")
    for _ in range(2):
        journal.undo(home, said.append, was_in_use=True)
    assert (root() / "usr/lib/libm.so.1").exists() and not any("Moved" in x for x in said)


def test_the_receipt_says_where_qt_has_its_plugins(server, tmp_path):
    plugins = f"usr/lib/{MULTIARCH}/qt5/plugins"
    server.serve_debs({"libquince-dev": TWO["libquince-dev"] | {f"{plugins}/platforms/x": "\n"}})
    project = Project(tmp_path / "p", {"Makefile": "a.o: a.c\n", "a.c": "#include <quince.h>\n"})
    (caution,) = project.answer("repair", "--yes", "--json", "make")["repair"]["receipt"][
        "cautions"
    ]
    assert os.path.isdir(f"{caution.partition('QT_PLUGIN_PATH=')[2].split()[0]}/platforms")
