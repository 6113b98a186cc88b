from types import SimpleNamespace

from buildmedic.tui.live import feed


def test_frames_over_ssh_stay_under_20_kilobytes_a_second(monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "client 1 server 22")
    link = SimpleNamespace(time=100.0, sent=0)
    monkeypatch.setattr(feed, "time", SimpleNamespace(monotonic=lambda: link.time))
    pace = feed.Pace(lambda: link.sent)
    for _ in range(600):
        link.time += 0.1
        if pace.allows_frame():
            link.sent += 12_000
    assert 10_000 < link.sent / 60 < 20_000


def test_steady_scrolling_does_not_starve_the_view_of_news(monkeypatch):
    link = SimpleNamespace(time=100.0, sent=0)
    monkeypatch.setattr(feed, "time", SimpleNamespace(monotonic=lambda: link.time))
    pace, frames = feed.Pace(lambda: link.sent), 0
    for _ in range(600):
        link.time += 0.1
        link.sent += 20_000
        frames += pace.allows_frame()
    assert frames >= 19
