"""Settings that cannot be looked for."""

from buildmedic.core.base.settings import Settings, load_settings


def test_a_folder_that_cannot_be_entered_has_no_settings(tmp_path, monkeypatch):
    # No folder is closed to root, but a name can be too long for anyone.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ("x" * 300)))
    assert load_settings() == Settings()
