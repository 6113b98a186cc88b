import os
import random

import pytest

from buildmedic.core.app.report.redaction import Redaction
from buildmedic.core.app.running.starting import command_request, start
from buildmedic.core.recorder.launch import Terminal
from buildmedic.core.runs.credential_files import secrets_in_files, secrets_in_options
from support.projects import buildmedic, write_files
from support.running import AT_GATE, detached, ended, printed

redact = Redaction(["sesame-42"], ["/data/u/ada"], ["ada", "root"], ["gpu7.lab.example"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-I/data/u/ada/inc /data/u/ada", "-I~/inc ~"),
        ("/home/bob/x -L/home/eve/lib C:\\Users\\bob\\x", "~/x -L~/lib ~\\x"),
        (
            "ada@gpu7 in /tmp/pip-ada/ on gpu7.lab.example",
            "<user>@<host> in /tmp/pip-<user>/ on <host>",
        ),
        ("https://bob:p@ss@example.invalid/a", "https://<redacted>@example.invalid/a"),
        ("said sesame-42.", "said <redacted>."),
        ("export NPM_TOKEN='a b' X=1", "export NPM_TOKEN='<redacted>' X=1"),
        ("-DAPI_KEY:STRING=abc -DWITH_AUTH=ON", "-DAPI_KEY:STRING=<redacted> -DWITH_AUTH=ON"),
        ("--build-arg=DB_PASSWORD=abc", "--build-arg=DB_PASSWORD=<redacted>"),
        ("get /f?token=abc&sig=def&v=1", "get /f?token=<redacted>&sig=<redacted>&v=1"),
        ('{"password": "abc"}', '{"password": "<redacted>"}'),
        ("login --password abc", "login --password <redacted>"),
        ("-H 'Authorization: Basic YWJjZGVm'", "-H 'Authorization: <redacted>'"),
        ('cc -DAPI_KEY=\\"abc\\" a.c', 'cc -DAPI_KEY=\\"<redacted>\\" a.c'),
        ("cc -DAPI_KEY='\"abc\"' a.c", "cc -DAPI_KEY='\"<redacted>\"' a.c"),
        ("curl -s -u bob:abc x", "curl -s -u <redacted> x"),
        ("  password: abc", "  password: <redacted>"),
        ("mysql -pabc db", "mysql -p<redacted> db"),
        ("docker login -u x -p abc", "docker login -u x -p <redacted>"),
        ("https://bob:p@ss/word@example.invalid/r", "https://<redacted>@example.invalid/r"),
        ("https://bob@example.invalid/r", "https://<user>@example.invalid/r"),
        ("using ghp_" + "x" * 36, "using <redacted>"),
        ("using glrt-" + "x1" * 10, "using <redacted>"),
        ("using ya29." + "x1." * 10 + "x", "using <redacted>"),
    ],
)
def test_this_is_taken_out(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "adapter.cc:3: error: expected ';' before '}' token",
        "key.cc:4:2: error: 'auth' was not declared",
        "root cause in /usr/home/x and /data/u/adam",
        "https://example.invalid:8080/pkg@1.2 ssh://git@example.invalid/r",
        "mkdir -p out; cc -DKEY_FILE=/etc/key -DTOKEN=$TOKEN",
        "token::kind next(); secret: 1",
        "    4 | int key = token;",
    ],
)
def test_this_stays(text):
    assert redact(text) == text


def test_a_secret_is_gone_whatever_surrounds_it():
    chance = random.Random(6)
    pieces = ["ada", "TOKEN=", "://", "@", " ", "'", '"', "\n", "/home/", "x", "-D", "Bearer "]
    for _ in range(500):
        before, after = ("".join(chance.choices(pieces, k=6)) for _ in range(2))
        assert "sesame" not in redact(f"{before}sesame-42{after}")


def test_the_report_is_whole_and_clean_even_from_a_shell_without_the_secret(tmp_path):
    source = '#error "``` @everyone <b>"\n'
    project = write_files(tmp_path / "home/app", {"a.cc": source})
    environment = {**os.environ, "HOME": str(project.parent), "USER": "lovelace"}
    script = 'echo "$USER has $DEPLOY_KEY"; c++ -c "$PWD/a.cc"'
    buildmedic("sh", "-c", script, cwd=project, env={**environment, "DEPLOY_KEY": "sesame-42"})
    report = buildmedic("report", cwd=project).stdout
    for expected in (
        "~/app/a.cc:1:2: error",
        "<user> has <redacted>",
        "| C++ compiler |",
        "````text",
    ):
        assert expected in report
    for private in "sesame", "lovelace", str(tmp_path), "\x1b":
        assert private not in report


def test_a_running_builds_secrets_are_gone_too(tmp_path):
    script = f'printf "half se"; sleep 0.1; echo "same-42 and $DB_PASS"; {AT_GATE}'
    secrets = {"MY_TOKEN": "sesame-42", "DB_PASS": "pw1x"}
    printed(detached(script, tmp_path, env={**os.environ, **secrets}), "pw1x")
    assert "half <redacted> and <redacted>" in buildmedic("report", cwd=tmp_path).stdout
    (tmp_path / "gate").touch()


def test_a_secret_from_the_projects_env_file_is_hidden_under_any_name(tmp_path):
    (tmp_path / ".env").write_text("API_TOKEN=Sekr3tBBB1\nMODE=release\n")
    ended(run := start(command_request(["true"], str(tmp_path)), os.environ, Terminal()))
    assert Redaction.for_run(run)("cc -DCFG=Sekr3tBBB1 release") == "cc -DCFG=<redacted> release"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app/.env.local", "export DB_PASSWORD='{}'"),
        ("app/.env.test", "SMTP_PASS: {}"),
        ("app/secrets.json", '{{"token":\n  "{}"}}'),
        ("app/ci/deploy.token", "{}\n"),
        ("app/.secrets/client", "{}"),
        ("app/credentials.json", '{{"client": "{}"}}'),
        ("app/local.mk", "API_TOKEN := {}\nSORT_KEY=release"),
        ("app/src/wifi.h", '#define WIFI_PASSWORD "{}"'),
        ("app/local.cmake", 'set(API_TOKEN\n    "{}"\n    CACHE STRING "")'),
        ("app/local.mk", "LICENSE_KEY = {}\r\n"),
        (
            "app/local.py",
            'API_TOKEN: str = "{}"\nf(token, "llama-7b"); f(token, "utf8_to_utf16")',
        ),
        ("app/config.mk", "API_TOKEN = \\\n\t{}\n"),
        ("app/config.mk", "define API_TOKEN\n{}\nendef\n"),
        ("app/setup.csh", "setenv API_TOKEN {}"),
        ("app/meson_options.txt", "option('api_token', type: 'string', value: '{}')"),
        ("home/.netrc", "machine example.invalid\n  login ada\n  password {}\n"),
        ("home/.git-credentials", "https://ada:{}@example.invalid\n"),
        ("home/.aws/credentials", "[default]\naws_secret_access_key = {}\n"),
        ("home/.m2/settings.xml", "<password>{}</password>"),
        ("home/.pgpass", "db:5432:*:ada:{}\n"),
    ],
)
def test_so_is_one_from_another_file(tmp_path, name, text):
    write_files(tmp_path, {name: text.format(secret := "Zq11x7Kp9Lm2Vw4Rt")})
    write_files(tmp_path, {"app/.env": "CC=x86_64-linux-gnu-gcc-12", "app/tokenizer": "release-1"})
    found = secrets_in_files([str(tmp_path / "app")], [str(tmp_path / "home")])
    assert found - {f"ada:{secret}"} == {secret}


def test_a_secret_is_found_in_utf_16_and_after_make_has_expanded_it(tmp_path):
    (tmp_path / "secrets.json").write_text('{"password": "k7$Qm2vX9pL"}', "utf-16")
    assert {"k7$Qm2vX9pL", "k7m2vX9pL"} <= secrets_in_files([str(tmp_path)], [])


@pytest.mark.parametrize("secret", ["Xb&t(e;r,y9q", "correct horse battery", "Sunflowergarden"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.mk", "GPG_PASSPHRASE += {}  # for releases\nPASSWORD_FILE = release.txt\n"),
        ("local.cmake", 'set(DB_PWD "{}")'),
        ("wifi.c", 'char password[] = "{}";\npassword = ask_the_user();\n'),
    ],
)
def test_an_assigned_password_may_be_any_text(tmp_path, name, text, secret):
    found = secrets_in_files([str(write_files(tmp_path, {name: text.format(secret)}))], [])
    assert secret in found
    assert all(value.replace("\\", "") in secret for value in found)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("WIFI_PASSWORD=green river stone\n", "green river stone"),
        ('DB_PASSWORD="ab12\\"cdefgh"\n', 'ab12"cdefgh'),
        ('{"api_keys": ["plainwords"]}', "plainwords"),
        ('SIGNING_KEY="firstline\nsecondline"\n', "secondline"),
        ("secret_key: >-\n  firstline\n  secondline\nother: 1\n", "secondline"),
    ],
)
def test_a_value_in_a_file_for_secrets_is_taken_whole(tmp_path, text, secret):
    assert secret in secrets_in_files([str(write_files(tmp_path, {".env": text}))], [])


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("CMakeCache.txt", "API_TOKEN:UNINITIALIZED={}"),
        ("meson-private/cmd_line.txt", "api_token = {}"),
        ("config.status", 'S["API_TOKEN"]="{}"'),
    ],
)
def test_an_option_that_only_the_build_folder_remembers_is_a_secret(tmp_path, name, line):
    text = f"{line.format('Hh72kkQpz0Lw5')}\nCMAKE_C_COMPILER:STRING=x86_64-linux-gnu-gcc-12\n"
    assert set(secrets_in_options(str(write_files(tmp_path, {name: text})))) == {"Hh72kkQpz0Lw5"}


@pytest.mark.parametrize("name", ["GPG_PASSPHRASE: ", "pwd: ", "license_key: ", "-DPASSWORD\\="])
def test_a_value_under_any_name_for_a_password_is_hidden(tmp_path, name):
    ended(run := start(command_request(["true"], str(tmp_path)), os.environ, Terminal()))
    text = f"{name}Aq81mmKx77w0Lp\npwd: error retrieving current directory"
    assert Redaction.for_run(run)(text) == text.replace("Aq81mmKx77w0Lp", "<redacted>")
