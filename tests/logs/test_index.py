import os
import random

from buildmedic.core.logs.index import BLOCK, LINE_LIMIT, LogIndex


def indexed(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    log = LogIndex(str(tmp_path / "log"))
    log.catch_up()
    return log


def test_every_line_is_found_however_the_file_grows(tmp_path):
    rng = random.Random(1)
    lengths = (0, 0, 1, 80, 80, 3000, LINE_LIMIT)
    content = b"".join(bytes([97 + n % 26]) * rng.choice(lengths) + b"\n" for n in range(200))
    log = indexed(tmp_path, b"")
    assert log.line_count == 0
    with open(log.path, "ab", buffering=0) as file:
        while log.size < len(content):
            step = rng.choice((1, 500, BLOCK - log.size % BLOCK, 3 * BLOCK))
            file.write(content[log.size : log.size + step])
            log.catch_up()
            found = [log.line(number) for number in range(1, log.line_count + 1)]
            assert found == content[: log.size].splitlines()


def test_a_line_feed_at_the_very_end_of_a_block(tmp_path):
    log = indexed(tmp_path, b"1234567\n" * (BLOCK // 8))
    assert (log.line_count, log.line(BLOCK // 8)) == (BLOCK // 8, b"1234567")


def test_a_huge_line_is_cut_and_says_so(tmp_path):
    log = indexed(tmp_path, b"before\n" + b"x" * 5 * 2**20 + b"\r\nafter")
    assert log.line(2) == b"x" * LINE_LIMIT + b" ... (5.0 MB in all)"
    assert log.line(3) == b"after"


def test_a_long_progress_meter_keeps_its_last_drawing(tmp_path):
    log = indexed(tmp_path, b"".join(b"\r[%d/50000] Building" % n for n in range(50001)) + b"\r\n")
    assert log.line(1).endswith(b"\r[50000/50000] Building")


def test_a_file_that_is_cut_short_reads_as_empty_lines(tmp_path):
    log = indexed(tmp_path, b"some line\n" * 20000)
    os.truncate(log.path, 10)
    log.catch_up()
    assert [log.line(1), log.line(15000)] == [b"some line", b""]


def test_a_forgotten_index_closes_its_file(tmp_path):
    before = len(os.listdir("/dev/fd"))
    assert indexed(tmp_path, b"one\n").line(1) == b"one"
    assert len(os.listdir("/dev/fd")) <= before
