"""Against a mock of CUDA: none of this has been run on a GPU."""

import threading
from types import SimpleNamespace

import pytest
import torch

from mancala_agents.arena.workers import Worker
from mancala_env.compiled import threads
from mancala_env.errors import InputError
from mancala_training.config import gpus
from mancala_training.config.inputs import pick_device
from mancala_training.config_files.algorithms import FullConfig
from mancala_training.learners.core.soap import Soap
from mancala_training.learners.lookahead import self_play
from mancala_training.learners.lookahead.learner import gains_from_bfloat16
from mancala_training.sweeps import local


@pytest.fixture
def cuda(monkeypatch):
    def install(*cards, built=("sm_75", "sm_80", "sm_100", "compute_100")):
        monkeypatch.setattr("torch.cuda.is_available", lambda: True)
        monkeypatch.setattr("torch.cuda.device_count", lambda: len(cards))
        monkeypatch.setattr("torch.cuda.get_device_capability", lambda number=0: cards[number])
        monkeypatch.setattr("torch.cuda.get_arch_list", lambda: list(built))

    return install


def test_a_gpu_that_the_build_has_no_code_for_is_not_picked(cuda):
    cuda((6, 1), (7, 0), (7, 5), (8, 9), (9, 0), (12, 0))
    assert gpus.usable() == [2, 3, 5]
    assert pick_device(FullConfig(algorithm="alphazero")) == "cpu"
    with pytest.raises(InputError, match="no code"):
        pick_device(FullConfig(device="cuda"))
    cuda((9, 0), built=["gfx90a"])
    assert pick_device(FullConfig(algorithm="alphazero")) == "cuda"


@pytest.mark.parametrize("lacking", [None, "triton", "headers", "a recent card"])
def test_lookahead_compiles_only_where_triton_works(cuda, monkeypatch, tmp_path, lacking):
    cuda((6, 1) if lacking == "a recent card" else (8, 0))
    if lacking != "headers":
        (tmp_path / "Python.h").touch()
    monkeypatch.setenv("CC", "cc")
    monkeypatch.setattr(self_play, "find_spec", lambda _: lacking != "triton")
    monkeypatch.setattr(self_play, "sysconfig", SimpleNamespace(get_path=lambda _: tmp_path))
    monkeypatch.setattr("torch.compile", lambda *_, **__: "compiled")
    assert self_play.fused(abs, "cuda") == (abs if lacking else "compiled")


@pytest.mark.parametrize(
    ("card", "precision", "expected"),
    [((7, 5), "auto", False), ((8, 0), "auto", True), ((9, 0), "float32", False)],
)
def test_lookahead_uses_bfloat16_only_on_a_gpu_that_has_it(cuda, card, precision, expected):
    cuda(card)
    config = FullConfig(algorithm="lookahead", precision=precision)
    assert gains_from_bfloat16(config, "cuda") == expected


def test_soap_uses_one_thread_off_the_cpu(monkeypatch):
    callers = []
    monkeypatch.setattr(Soap, "_update", lambda *_, **__: callers.append(threading.get_ident()))
    monkeypatch.setattr("torch.get_num_threads", lambda: 1)
    matrices = [torch.zeros(4, 4, device="meta", requires_grad=True) for _ in range(4)]
    for matrix in matrices:
        matrix.grad = torch.zeros_like(matrix)
    with threads.limited(2):
        Soap(matrices, 0.1).step()
    assert callers == [threading.get_ident()] * 4


@pytest.mark.parametrize(("workers", "expected"), [(None, ["5", "7"]), (3, ["5", "7", "5"])])
def test_a_sweep_puts_one_process_on_each_gpu(cuda, monkeypatch, workers, expected):
    cuda((8, 0), (6, 1), (8, 0))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,6,7")
    given = []

    def popen(*_, env, **__):
        given.append(env["CUDA_VISIBLE_DEVICES"])

    monkeypatch.setattr("subprocess.Popen", popen)
    for method in ("_listen", "send", "dismiss", "end"):
        monkeypatch.setattr(Worker, method, lambda *_: None)
    jobs = [SimpleNamespace(config=FullConfig(algorithm="alphazero"))] * 8
    with threads.limited(8):
        list(local.run_locally(jobs, workers, None, wanted=lambda: not given))
    assert given == expected
