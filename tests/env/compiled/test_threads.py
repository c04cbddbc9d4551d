import pytest

from mancala_env.compiled import threads

VERSION_1 = "3:memory:/other\n1:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 16),
        ("0::/\n", {"cpu.max": "6400000 100000\n"}, 16),
        ("0::/a/b\n", {"a/cpu.max": "350000 100000\n", "a/b/cpu.max": "800000 100000\n"}, 3),
        (
            VERSION_1,
            {"cpu,cpuacct/cpu.cfs_quota_us": "40000\n", "cpu,cpuacct/cpu.cfs_period_us": "10000\n"},
            4,
        ),
        (
            VERSION_1,
            {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "10000\n"},
            16,
        ),
        ("", {}, 16),
    ],
)
def test_the_count_keeps_to_a_containers_limit(groups, files, expected, tmp_path, monkeypatch):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    quota = threads._quota(tmp_path)
    monkeypatch.setattr(threads, "_quota", lambda _root: quota)
    monkeypatch.setattr("os.sched_getaffinity", lambda _process: range(16), raising=False)
    monkeypatch.delenv("MANCALA_THREADS", raising=False)
    assert threads.count() == expected
