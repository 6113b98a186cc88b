"""Run folders are private, and hold no secret that the build did not print."""

import os
import shlex
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildmedic.core.runs import secrets as patterns
from buildmedic.core.runs.request import Step
from buildmedic.core.runs.secrets import conceal, is_secret, restore, secrets_of, withhold
from support.projects import buildmedic
from support.running import ended, latest_run


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", "abc123"),
        ("AWS_SECRET_ACCESS_KEY", "abc/123"),
        ("db_password", "hunter"),
        ("MYSQL_PWD", "hunter"),
        ("SMTP_PASS", "hunter"),
        ("WANDB_API_KEY", "0123"),
        ("PIP_INDEX_URL", "https://ada:letmein@example.invalid/simple"),
        ("https_proxy", "http://ada:p@ss@example.invalid:3128"),
        ("SSHPASS", "hunter"),
        ("https_proxy", "ada:letmein@example.invalid:3128"),
        ("DB", "Server=x;Pwd=hunter;"),
        ("DB", "jdbc:oracle:thin:bob/hunter@example.invalid:1521/x"),
        ("CONDA_CHANNELS", "https://example.invalid/t/ab-0123456789/main"),
        ("DBPW", "hunter"),
        ("DOCKER_CFG", '{"auths":{"r":{"auth":"YWRhOmxldG1laW4="}}}'),
        ("INNOCENT", "ghp_" + "a" * 36),
    ],
)
def test_these_look_secret(name, value):
    assert is_secret(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PATH", "/usr/bin"),
        ("PWD", "/src"),
        ("OLDPWD", "/src"),
        ("TOKENIZERS_PARALLELISM", "maybe"),
        ("GIT_AUTHOR_NAME", "someone"),
        ("KEYBOARD", "de"),
        ("WITH_AUTH", "ON"),
        ("LLVM_PASS_PLUGINS_ENABLED", "1"),
        ("http_proxy", "http://example.invalid:3128"),
    ],
)
def test_these_do_not(name, value):
    assert not is_secret(name, value)


def test_no_secret_is_written_and_nobody_else_can_read(tmp_path):
    secrets = {"HF_TOKEN": "sesame-one", "MIRROR": "https://ada:sesame-two@example.invalid"}
    environment = {**os.environ, **secrets, "CFLAGS": "-O1", "HEADER": "Bearer sesame-one"}
    command = ["sh", "-c", "exit 1", "--key=sesame-one", "API_KEY=sesame-three"]
    command += ["--password", "sesame-four", "-DDB_SECRET:STRING=sesame-five"]
    environment["CMAKE_ARGS"] = "-DA=1 -DMY_SECRET=sesame-six"
    later = ["--then", "deploy --token sesame-seven"]
    buildmedic(*later, *command, cwd=tmp_path, env=environment, umask=0)
    run = latest_run()
    ended(run)
    state = Path(os.environ["XDG_STATE_HOME"], "buildmedic")
    for path in state, *state.rglob("*"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
        assert path.is_dir() or b"sesame" not in path.read_bytes(), path
    assert run.environment["CFLAGS"] == "-O1"


def test_a_run_is_repeated_with_its_own_variables_and_todays_secrets(tmp_path):
    command = ["sh", "-c", 'echo "$FLAVOUR $MY_TOKEN $0"; exit 1', "=sesame-old"]
    buildmedic(
        *command, cwd=tmp_path, env={**os.environ, "FLAVOUR": "mint", "MY_TOKEN": "sesame-old"}
    )
    refused = buildmedic("recheck", cwd=tmp_path)
    assert "MY_TOKEN, which was not stored" in refused.stderr
    again = buildmedic("recheck", cwd=tmp_path, env={**os.environ, "MY_TOKEN": "sesame-new"})
    assert again.stdout.startswith("mint sesame-new =sesame-new\n")


def stored(line):
    steps = (Step("build", tuple(shlex.split(line)), "/"),)
    secrets = secrets_of({}, steps)
    kept = withhold(steps, secrets)
    assert restore(kept, tuple(secrets), secrets) == steps
    return shlex.join(kept[0].command)


@pytest.mark.parametrize("in_shell", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "tool --token Zq9",
        "tool --access-key Zq9abcdef --verbose",
        "tool --password 'two Zq9'",
        "tool --password='two Zq9'",
        "PASSWORD=Zq9 make",
        "make MIRROR=ada:Zq9abc@example.invalid:1",
        "cmake -DAPI_TOKEN:STRING=Zq9abc .",
        "cmake -D API_TOKEN=Zq9abc .",
        "cmake '-DCMAKE_CXX_FLAGS=-O2 -DAPI_KEY=\"Zq9abc\"' .",
        "pip install -i https://ada:Zq9abc@example.invalid/simple x",
        "git clone 'https://example.invalid/x?access_token=Zq9abc&a=b'",
        "curl -sS -u ada:Zq9 https://example.invalid",
        "curl -H 'Authorization: Basic Zq9abcdef' https://example.invalid",
        "curl -H X-Api-Key:Zq9abcdef https://example.invalid",
        "git -c 'http.extraHeader=PRIVATE-TOKEN: Zq9abcdef' fetch",
        "docker login -u ada -p Zq9abc",
        "npm config set //example.invalid/:_authToken Zq9abc",
        "./fetch.sh --user ada:Zq9abc -u ada:Zq9def",
        "./fetch.sh -H 'Cookie: Zq9abcdef' -H 'PRIVATE-TOKEN: Zq9ghijkl' x",
        "openssl rsa -passin pass:Zq9abc",
        "git clone https://Zq9abcdef@example.invalid/x",
        "apksigner --storepass Zq9abc --ks-pass Zq9def -deststorepass Zq9ghi",
        "mvn -Drepo.password=Zq9abc",
        "make 'SIGN=-storepass Zq9abc' 'FETCH=-u ada:Zq9def'",
        "cmake '-DUPLOAD=--password Zq9abc' '-DARGS=--user;ada;--password;Zq9def;-v'",
        """python -c "run(['upload', '--token', 'Zq9abc'])" """,
        r'make CFLAGS="-DAPI_KEY=\\\"Zq9abc\\\""',
        r"sh -c 'make PASSWORD=ab\;Zq9abc TOKEN=cd\ Zq9def SECRET=ef\$Zq9ghi'",
        "make 'CFLAGS=-DDB_PASSWORD=ab&Zq9abc'",
        "post -d '{user: ada, token: Zq9abcdef}'",
        r'''post -d "{\"password\": \"Zq9abc\", \"accessKey\" : \"Zq9def\"}"''',
        """post -d "{'client_secret': 'Zq9abc'}" -d '<apiKey>Zq9def</apiKey>'""",
    ],
)
def test_a_secret_in_the_command_is_withheld_and_can_be_put_back(line, in_shell):
    assert "Zq9" not in stored(shlex.join(["sh", "-c", line]) if in_shell else line)


@pytest.mark.parametrize(
    "line",
    [
        "clang -Rpass=inline -ltoken a.o -o password",
        "docker run --user 1000:1000 image:tag@sha256:0123 make",
        "docker run -u ada:1000 image make -u all",
        "opt --print-pass inline --bypass cache",
        "git clone git@example.invalid:ada/tokenizer.git",
        "cmake --build build --target auth -DUSE_TOKEN=ON",
    ],
)
def test_an_ordinary_command_is_stored_as_it_is(line):
    assert stored(line) == line


def test_the_command_after_a_secret_is_not_part_of_it():
    assert stored("sh -c 'get -u ada:Zq9abc; make'") == "sh -c 'get -u ada:${CREDENTIALS}; make'"
    assert stored("sh -c 'make TOKEN=Zq9;python3 a'") == "sh -c 'make TOKEN=${TOKEN};python3 a'"


def test_a_cache_entry_of_several_words_is_withheld_whole():
    assert "Zq9" not in stored("cmake '-DDB_PASSWORD:STRING=Zq9abc Zq9def' .")


@pytest.mark.parametrize("text", ["sorted(x, key=len)", "token=next(tokens)", "std::f@GLIBCXX_3.4"])
def test_code_in_a_summary_stays_readable(text):
    assert conceal(text, ()) == text


@pytest.mark.parametrize("words", [["explain"], ["explain", "--json"], ["report"], ["runs"]])
def test_nothing_from_a_log_comes_out_live_or_secret(tmp_path, words):
    (tmp_path / "out").write_text(
        "a.c:1:1: error: ##[add-mask]x ##vso[task.complete] Zq9abcdef\n::stop-commands::x\n"
    )
    environment = {**os.environ, "https_proxy": "http://ada:Zq9abcdef@example.invalid"}
    buildmedic("sh", "-c", "cat out; exit 1", "\x1b]0;##[x]", cwd=tmp_path, env=environment)
    shown = buildmedic(*words, cwd=tmp_path).stdout
    assert "failed" in shown
    assert not [live for live in ("##[", "##vso[", "\x1b", "Zq9") if live in shown]
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())


def test_a_password_that_is_a_word_leaves_paths_whole():
    assert conceal("/src/engine/engine.c: as engine", ["engine"]) == (
        "/src/engine/engine.c: as <redacted>"
    )


@pytest.mark.parametrize("names", ["_NAME", "_KEY", "_STRONG_NAME", "_OPTION", "_HEADER"])
@settings(derandomize=True, deadline=None, max_examples=100)
@given(data=st.data())
def test_the_quick_look_for_names_misses_none(names, data):
    ascii_only = st.characters(codec="ascii")
    name = data.draw(st.from_regex(getattr(patterns, names), fullmatch=True, alphabet=ascii_only))
    assert any(part in name.lower() for part in patterns._NAME_PARTS)


@pytest.mark.parametrize("line", ['char pass[] = "Zq9abcdef1";', 'auto *secret = L"Zq9abcdef1";'])
def test_a_secret_in_a_line_of_source_is_concealed(line):
    assert "Zq9" not in conceal(line, ())


@pytest.mark.parametrize(
    ("secret", "printed"),
    [
        ("it'sZq9abcdef", "'it'\\''sZq9abcdef'"),
        ("Zq9abcdef-Zq9ghijkl", "'Zq9ghijkl' undeclared"),
        ("Tr0ub\\Zq9!x", repr("Tr0ub\\Zq9!x")),
        ("ab'Zq9", "'ab'\\''Zq9'"),
        ("abcdefgh\nZq9abcdef", "Zq9abcdef"),
    ],
)
def test_a_secret_that_is_quoted_or_split_is_concealed(secret, printed):
    assert "Zq9" not in conceal(printed, patterns.values_to_hide([secret]))


def test_the_harmless_parts_of_a_value_are_not():
    values = ["https://ada:Zq9abcdef@k8s01a.invalid/py3x11", "linux-python3-gcc12", "/k8s01a/key"]
    text = "k8s01a py3x11 python3 gcc12"
    assert conceal(text, patterns.values_to_hide(values)) == text


def test_a_secret_from_the_env_file_stays_only_in_the_log_even_once_it_is_replaced(tmp_path):
    (tmp_path / ".env").write_text("API_TOKEN=Zq9abcdef")
    script = '. ./.env; echo "a.c:1:1: error: bad login $API_TOKEN"; exit 1'
    shown = [buildmedic("--brief", "sh", "-c", script, cwd=tmp_path).stdout]
    (tmp_path / ".env").unlink()
    shown += (buildmedic(word, cwd=tmp_path).stdout for word in ("runs", "report"))
    assert all("bad login" in text and "Zq9" not in text for text in shown)
    holders = [
        x.name for x in latest_run().folder.iterdir() if x.is_file() and b"Zq9" in x.read_bytes()
    ]
    assert holders == ["output.log"]
