"""--shard, merging, and the Slurm script."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

from conftest import BUILD, ROOT
from runs import script

SHAPES = [f"--shape=gemv/f32/n/{rows}x8" for rows in (8, 9, 10, 11, 12)]


def names_in(path):
    return [row["name"] for row in json.loads(path.read_text())["benchmarks"]]


@pytest.fixture
def shard(bench, tmp_path):
    def run(which, *flags):
        outcome = bench(*SHAPES, "--validate-only", f"--shard={which}", *flags)
        assert outcome.status == 0
        return outcome.out.rename(tmp_path / f"{len(list(tmp_path.iterdir()))}.json")

    return run


@pytest.mark.parametrize("count", [1, 3, 7])  # Seven leave two shards empty.
def test_the_shards_merge_into_the_whole_run(bench, shard, tmp_path, count):
    shards = [shard(f"{index}/{count}") for index in reversed(range(count))]
    assert script("merge.py", *shards, "--out", tmp_path / "all.json").returncode == 0
    whole = bench(*SHAPES, "--validate-only")
    assert json.loads((tmp_path / "all.json").read_text())["benchmarks"] == whole.rows
    assert script("compare.py", whole.out, tmp_path / "all.json").returncode == 0


def test_a_problem_keeps_its_baseline_and_listing_follows_the_shard(bench):
    listed = bench(*SHAPES, "--shard=1/3", "--benchmark_list_tests", "--device=cpu").stdout.split()
    assert listed == [
        f"gemv/f32/n/{kernel}/M:{rows}/K:8/manual_time"
        for rows in (9, 12)
        for kernel in ("naive", "best")
    ]


@pytest.mark.parametrize("value", ["2/2", "-1/2", "0/0", "1", "a/b"])
def test_a_bad_shard_is_refused(bench, value):
    run = bench(f"--shard={value}")
    assert run.status == 2
    assert "--shard" in run.stderr


def test_merging_refuses_what_is_not_one_whole_run(bench, shard, tmp_path):
    first, second, out = shard("0/2"), shard("1/2"), tmp_path / "all"
    for files, cause in [
        ([first], "missing shard 1/2"),
        ([first, second, second], "shard 1/2 is doubled"),
        ([first, shard("1/3")], "shard is 0/2"),
        ([first, shard("1/2", "--seed=2")], "seed is 1"),
        ([first, shard("1/2", "--load=sustained")], "load is burst"),
        ([first, shard("1/2", "--benchmark_filter=best")], "the list of cases"),
        ([first, bench(SHAPES[0]).out], "is not a shard"),
    ]:
        done = script("merge.py", *files, "--out", out)
        assert (done.returncode, out.exists()) == (2, False)
        assert cause in done.stderr
    assert "overwrite" in script("merge.py", first, second, "--out", first).stderr


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    """The environment for a one-node Slurm of its own, on loopback."""
    if os.geteuid() != 0 or not all(map(shutil.which, ("slurmctld", "slurmd", "munged"))):
        pytest.skip("needs root, and Debian's slurm-wlm and munge")
    if BUILD != ROOT / "build":
        pytest.skip("./bench would make a second build")
    host, key, munge = socket.gethostname().split(".")[0], tmp_path / "key", tmp_path / "munge"
    key.write_bytes(os.urandom(128))
    key.chmod(0o600)
    (tmp_path / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
        AuthInfo=socket={munge}
        StateSaveLocation={tmp_path}
        SlurmdSpoolDir={tmp_path}
        SlurmctldPidFile={tmp_path}/controller.pid
        SlurmdPidFile={tmp_path}/node.pid
        ProctrackType=proctrack/pgid
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        NodeName={host} NodeAddr=127.0.0.1
        PartitionName=all Nodes=ALL Default=YES
    """)
    environment = os.environ | {"SLURM_CONF": str(tmp_path / "slurm.conf")}
    files = [f"--{name}-file={munge}.{name}" for name in ("pid", "seed", "log")]
    daemons = []
    for command in (
        ["munged", "-F", "--force", f"--socket={munge}", f"--key-file={key}", *files],
        ["slurmctld", "-D"],
        ["slurmd", "-D"],
    ):
        daemons.append(subprocess.Popen(command, env=environment))
        time.sleep(1)
    yield environment
    for daemon in reversed(daemons):
        daemon.terminate()
        daemon.wait()


def test_slurm_runs_the_shards_and_merges_them(cluster, tmp_path):
    def submit(out, *flags):
        command = [
            ROOT / "scripts" / "slurm.sh",
            "--wait",
            "3",
            out,
            "--device=cpu",
            *SHAPES,
            *flags,
        ]
        return subprocess.run(command, env=cluster, cwd=tmp_path, check=False).returncode

    assert submit("my 100%j run.json", "--benchmark_filter=best|$(touch x) ;") == 0
    assert names_in(tmp_path / "my 100%j run.json") == [
        f"gemv/f32/n/best/M:{rows}/K:8/manual_time" for rows in range(8, 13)
    ]
    assert submit("bad.json", "--cache=tepid") == 2
    assert not (tmp_path / "bad.json").exists()
