import gzip
import io
import os
import signal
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
