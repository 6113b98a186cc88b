"""conda-forge as the only source, and the names that go to pip and dnf."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

from buildmedic.core.packages import private
from buildmedic.core.packages.advice import dnf_names
from buildmedic.core.packages.need import Need
from buildmedic.core.packages.python import requirement_for
from buildmedic.core.packages.selection import PackageRequest
from buildmedic.core.packages.store import Downloads, PackageError, environment_for


def install(*needs):
    root = private.root_for("/src/app", "/src/app/build")
    environment = {**os.environ, "BUILDMEDIC_PACKAGE_SOURCE": "conda-forge"}
    private.install(root, PackageRequest(needs), environment, Downloads(), needs[0].name)
    return Path(root)


def test_only_the_names_in_our_table_are_installed(server):
    server.serve_conda(
        {
            "yaml": {"include/yaml.h": "/placeholder"},
            "medlar": {"include/medlar.h": ""},
            "ragel": {
                "bin/ragel": "#!/bin/sh\necho /placeholder",
                "bin/.ragel-post-link.sh": "exit 1",
            },
        }
    )
    root = install(Need("header", "yaml.h"), Need("program", "ragel"))
    assert (root / "conda/include/yaml.h").read_text() == f"{root}/conda"
    said = subprocess.check_output([root / "bin/ragel"], text=True)
    assert said.strip() == environment_for(["ragel"])
    with pytest.raises(PackageError, match=r"no package has medlar\.h"):
        install(Need("header", "medlar.h"))


def test_a_bad_checksum_installs_nothing(server):
    server.serve_conda({"popt": {"include/popt.h": "good"}})
    listed = (server.folder / "channel/noarch/repodata.json").read_bytes()
    server.serve_conda({"popt": {"include/popt.h": "evil"}})
    server.write("channel/noarch/repodata.json", listed)
    with pytest.raises(PackageError, match="cannot install from conda-forge"):
        install(Need("header", "popt.h"))
    assert not list(private.prefixes_folder().iterdir())


def test_a_mirror_s_token_is_not_shown(server, monkeypatch):
    mirror = server.url.replace("://", "://hunter2@")
    monkeypatch.setenv("BUILDMEDIC_CONDA_FORGE_MIRROR", f"{mirror}/absent")
    with pytest.raises(PackageError, match="/absent") as raised:
        install(Need("header", "popt.h"))
    assert "hunter2" not in str(raised.value)


def test_pip_gets_only_names_from_the_project_or_the_table():
    assert requirement_for(Need("python", "nunpy"), ["numpy"]) is None
    assert requirement_for(Need("python", "yaml"), ["-r x", "pyyaml<6"]) == "pyyaml<6"
    assert requirement_for(Need("python", "odd_one.part"), ["Odd-One>=2"]) == "Odd-One>=2"
    assert requirement_for(Need("python", "odd"), ["odd @ file:///odd.whl"]) is None


def test_dnf_is_asked_for_capabilities():
    needs = Need("pkg-config", "gtk4"), Need("cmake", "Quince"), Need("header", "zlib.h")
    assert dnf_names(needs) == ["pkgconfig(gtk4)", "cmake(Quince)", "zlib-devel"]


def test_a_prefix_grows_on_a_file_system_that_refuses_hard_links(server, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EXDEV, "Invalid cross-device link")  # as AFS does between folders

    server.serve_conda({"yaml": {"include/yaml.h": ""}, "popt": {"include/popt.h": ""}})
    monkeypatch.setattr(os, "link", refuse)
    install(Need("header", "yaml.h"))
    root = install(Need("header", "popt.h"))
    assert sorted(os.listdir(root / "conda/include")) == ["popt.h", "yaml.h"]


def test_a_program_gets_its_other_name_unless_the_machine_has_that(server, monkeypatch, tmp_path):
    server.serve_conda({name: {f"bin/{name}": "#!/bin/sh\n"} for name in ("flex", "gawk")})
    (tmp_path / "awk").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path))
    root = install(Need("program", "lex"), Need("program", "gawk"))
    assert sorted(os.listdir(root / "bin")) == ["flex", "gawk", "lex"]
    assert (root / "bin/lex").samefile(root / "bin/flex")
