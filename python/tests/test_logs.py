import bz2
import gzip
import io
import lzma
import os
import signal
import subprocess
import sys
import threading

import pytest

import json_suture as js


def test_the_iterator_gives_the_commands_records(damaged_log, suture):
    data, rejects = damaged_log.read_bytes(), []
    for source in (damaged_log, gzip.compress(data), io.BytesIO(data)):
        reader = js.read_logs(source, on_reject=rejects.append)
        records = list(reader)
        assert [record.json for record in records] == suture("logs", damaged_log)
        assert (reader.stats.records.total, reader.stats.bytes.input) == (len(records), len(data))
    assert (records[0].value, records[-1].status) == ({"n": 0, "msg": "café"}, "partial")
    assert rejects and all(data[one.offset :][: one.length] == one.data for one in rejects)


def test_file_to_file(damaged_log, suture, tmp_path):
    wanted = suture("logs", damaged_log, "--no-mark", "--rejects", tmp_path / "wanted")
    stats = js.recover_logs(damaged_log, damaged_log, rejects=tmp_path / "got", mark=False)
    assert damaged_log.read_bytes().decode().split("\n")[:-1] == wanted
    assert (tmp_path / "got").read_bytes() == (tmp_path / "wanted").read_bytes()
    assert stats.records.total == len(wanted)


def test_nothing_is_lost_on_an_error(damaged_log, tmp_path):
    before = damaged_log.read_bytes()
    with pytest.raises(FileNotFoundError, match="absent"):
        js.recover_logs([damaged_log, tmp_path / "absent"], damaged_log)
    with pytest.raises(ValueError, match="would replace"):
        js.recover_logs(damaged_log, tmp_path / "out", rejects=damaged_log)
    assert damaged_log.read_bytes() == before and os.listdir(tmp_path) == ["app.log"]


def test_an_input_is_replaced_only_if_nothing_is_lost(tmp_path):
    (log := tmp_path / "app.log").write_text(text := '{"n":1}\nTraceback\n')
    with pytest.raises(ValueError, match=r"part of it would be lost.*force=True"):
        js.recover_logs(log, log)
    assert log.read_text() == text
    js.recover_logs(log, log, force=True)
    assert log.read_text() == '{"n":1}\n'


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="needs /proc")
def test_a_log_that_this_program_still_writes_is_kept(tmp_path):
    with (log := tmp_path / "app.log").open("ab", buffering=0) as handler:
        handler.write(b"{n:1}\n")
        with pytest.raises(ValueError, match="open for writing"):
            js.recover_logs(log, log)
    assert log.read_text() == "{n:1}\n"


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_the_output_is_no_more_readable_than_the_input(damaged_log, tmp_path):
    damaged_log.chmod(0o600)
    js.recover_logs(damaged_log, output := tmp_path / "out")
    assert output.stat().st_mode & 0o777 == 0o600


def test_a_files_own_exception_comes_through():
    class Broken:
        def read(self, _):
            raise KeyError("gone")

    with pytest.raises(KeyError, match="gone"):
        next(js.read_logs(Broken()))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_other_threads_run_meanwhile(tmp_path):
    # More than a pipe holds, so the writer must run while the log is read.
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b'{"n":1}\n' * 50_000], daemon=True).start()
    assert js.recover_logs(pipe, tmp_path / "out").records.intact == 50_000


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_ctrl_c_stops_the_run_and_leaves_the_output_alone(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (output := tmp_path / "out").write_text("old")
    stopped = threading.Event()

    def feed():
        with pipe.open("wb", buffering=0) as log:
            log.write(b'{"n":1}\n' * 50_000)
            signal.raise_signal(signal.SIGINT)
            with pytest.raises(BrokenPipeError):
                while True:
                    log.write(b'{"n":2}\n')
        stopped.set()

    threading.Thread(target=feed, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        js.recover_logs(pipe, output, rejects=tmp_path / "bad")
    assert stopped.wait(60)
    assert output.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["out", "pipe"]


def test_several_paths_are_read_as_the_command_reads_them(damaged_log, suture, tmp_path):
    cri = b"2026-03-01T10:00:00Z stdout "
    (first := tmp_path / "a.xz").write_bytes(lzma.compress(cri + b'P {"m":"he\n'))
    (second := tmp_path / "b.bz2").write_bytes(bz2.compress(cri + b'F llo"}\n'))
    (empty := tmp_path / "empty").touch()
    paths = [first, empty, second, damaged_log]
    records = list(js.read_logs(iter(paths), mark="always"))
    assert [record.json for record in records] == suture("logs", "--mark", "always", *paths)
    assert (records[0].value["m"], records[0].value["_suture"]["file"]) == ("hello", str(first))
    with pytest.raises(FileNotFoundError, match="absent"):
        js.read_logs([first, tmp_path / "absent"])


def test_a_glob(tmp_path):
    for n in (1, 2):
        (tmp_path / f"{'ab'[n - 1]}.log").write_text(f'{{"n":{n}}}\n')
    assert [record.value["n"] for record in js.read_logs(tmp_path / "*.log")] == [1, 2]
    with js.read_logs(tmp_path / "*.log", follow=True) as reader:
        assert [next(reader).value["n"] for _ in range(2)] == [1, 2]
        (tmp_path / "c.log").write_text('{"n":3}\n')
        assert next(reader).value == {"n": 3}
    with pytest.raises(FileNotFoundError, match="absent"):
        js.read_logs(tmp_path / "absent")


def test_the_elements_of_a_nested_array():
    har, rejects = b'{"log":{"entries":[{"n":1},{"n":2,"url":"ht', []
    records = js.read_logs(har, at="/log/entries", mark=False, on_reject=rejects.append)
    assert [record.value for record in records] == [{"n": 1}, {"n": 2, "url": "ht"}]
    assert (rejects[0].reason, rejects[0].data) == ("outside", b'{"log":{"entries":')
    with pytest.raises(OSError, match='no array at "/entries"'):
        list(js.read_logs(har, at="/entries"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize(
    ("megabytes", "end", "limit", "expected"),
    [
        (150, b'"}', 1 << 30, "memory"),
        (150, b"", 1 << 30, "memory"),
        (150, b'"}', 64 << 20, "1"),
        (60, b"", 64 << 20, "memory"),
        (20, b"", 64 << 20, "2"),
    ],
)
def test_a_line_that_does_not_fit_in_memory_raises(tmp_path, megabytes, end, limit, expected):
    (log := tmp_path / "app.log").write_bytes(b'{"a":"' + b"x" * (megabytes << 20) + end + b"\n{}")
    script = f"""
import json_suture as js
try:
    records = js.read_logs({str(log)!r}, max_record_size={limit}, on_reject=id)
    print(sum(1 for record in records if record.json and record.value is not None))
except MemoryError:
    print("memory")
"""
    command = ["sh", "-c", 'ulimit -v 400000; exec "$0" -c "$1"', sys.executable, script]
    done = subprocess.run(command, capture_output=True, text=True)
    log.unlink()
    assert (done.returncode, done.stdout.strip()) == (0, expected), done.stderr


def test_a_record_knows_its_unknown_values_without_a_mark():
    log = b'{"n":1}\n{"n":2,"a":{"b":12\nweb | {"m":"cu\n' * 20
    records = js.read_logs(log, mark=False)
    assert [record.unknown for record in records] == [[], ["/a/b"], ["/m"]] * 20


def test_the_output_is_compressed_and_binary_input_is_refused(tmp_path):
    (log := tmp_path / "app.log").write_bytes(b'{"n":1}\n')
    for extension, module in (("gz", gzip), ("xz", lzma), ("bz2", bz2)):
        js.recover_logs(log, output := tmp_path / f"out.{extension}")
        assert module.decompress(output.read_bytes()) == b'{"n":1}\n'
    log.write_bytes(data := b'PK\x03\x04\x14\0\0\0\x08\0\xa7\x5c\x01\n{"n":1}\n')
    with pytest.raises(OSError, match=r"app\.log: it is binary data"):
        js.recover_logs(log, log)
    assert log.read_bytes() == data


@pytest.mark.skipif(os.name != "posix", reason="renames an open file")
def test_following_reads_every_rotated_file_until_it_is_closed(tmp_path):
    (log := tmp_path / "app.log").write_text('{"n":1}\n')
    with js.read_logs(log, follow=True) as reader:
        assert next(reader).value == {"n": 1}
        log.rename(tmp_path / "app.log.2")
        (tmp_path / "app.log.1").write_text('{"n":2}\n')
        log.write_text('{"n":3}\n')
        assert [next(reader).value["n"] for _ in range(2)] == [2, 3]
        log.write_text('{"n":4}\n')
        with pytest.warns(RuntimeWarning, match="was truncated"):
            assert next(reader).value == {"n": 4}
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            next(reader)
        threading.Timer(0.2, reader.close).start()
        assert list(reader) == [] and reader.stats.records.intact == 4
