from types import SimpleNamespace

import pytest
import torch

from hateviz.core.errors import BadInputError, HatevizError
from hateviz.ml.encoders import devices
from hateviz.ml.encoders.devices import (
    ShrinkingBatches,
    describe_device,
    pick_device,
    precision,
    tokens_a_batch,
)

NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpus(monkeypatch):
    """`gpus(working, broken)` names the devices that torch calls available."""

    def present(working, broken=()):
        def ones(*shape, device, real=torch.ones):
            if device in broken:
                raise RuntimeError(f"{NO_KERNELS}\nCUDA kernel errors might be asynchronously reported")
            return real(*shape)

        names = [*working, *broken]
        monkeypatch.setattr(devices, "_faults", {})
        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in names)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: sum(":" in name for name in names))
        monkeypatch.setattr(torch.mps, "is_available", lambda: "mps" in names)

    return present


@pytest.mark.parametrize(
    ("working", "broken", "chosen"),
    [
        (["mps", "cuda"], [], "cuda"),
        (["mps"], [], "mps"),
        ([], [], "cpu"),
        (["cuda:1"], ["cuda", "cuda:0"], "cuda:1"),
    ],
)
def test_auto_takes_the_first_that_works_of_cuda_and_mps(gpus, caplog, working, broken, chosen):
    gpus(working, broken)
    assert (pick_device("auto"), pick_device("cpu"), caplog.messages) == (chosen, "cpu", [])


def test_a_card_with_no_kernels_gives_way_to_the_cpu_and_the_reason_is_shown(gpus, caplog):
    gpus([], ["cuda", "cuda:0"])
    assert [pick_device("auto"), pick_device("auto")] == ["cpu", "cpu"]
    assert caplog.messages == [f"Running on the CPU (the GPU cannot be used: {NO_KERNELS})."]
    assert NO_KERNELS in describe_device("cpu")
    with pytest.raises(BadInputError, match=f"cuda cannot be used: {NO_KERNELS}.*--device cpu"):
        pick_device("cuda")


def test_wrong_settings_are_named(monkeypatch):
    with pytest.raises(BadInputError, match=r"no device 'cuda:99' here.*cpu"):
        pick_device("cuda:99")
    monkeypatch.setenv("HATEVIZ_PRECISION", "int8")
    with pytest.raises(BadInputError, match="HATEVIZ_PRECISION"):
        precision("cpu")
    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    assert describe_device("cpu") == "CPU, float32 encoders"


def test_each_gpu_gets_the_half_precision_that_it_multiplies(monkeypatch):
    generations = {"cuda:0": (6, 1), "cuda:1": (7, 5), "cuda:2": (8, 9)}
    monkeypatch.setattr(torch.cuda, "get_device_capability", generations.get)
    found = [precision(device) for device in (*generations, "mps")]
    assert found == [torch.float32, torch.float16, torch.bfloat16, torch.float16]


def test_a_batch_grows_with_the_gpus_memory_and_shrinks_with_the_models_width(monkeypatch):
    gigabytes = {"cuda:0": 4, "cuda:1": 16}
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda at: SimpleNamespace(total_memory=gigabytes[at] * 2**30)
    )
    small, large = (tokens_a_batch(device, 768, on_cpu=5) for device in gigabytes)
    assert large == pytest.approx(4 * small, abs=4)
    assert tokens_a_batch("cuda:1", 4 * 768, on_cpu=5) == small
    assert tokens_a_batch("cpu", 768, on_cpu=5) == 5


def test_batches_shrink_until_they_fit_and_stay_small():
    sizes = []

    def double(items):
        sizes.append(len(items))
        if len(items) > 3:
            raise torch.OutOfMemoryError
        return [2 * item for item in items]

    batches = ShrinkingBatches()
    assert batches.run(double, range(8)) == [0, 2, 4, 6, 8, 10, 12, 14]
    assert batches.run(double, range(3)) == [0, 2, 4]
    assert sizes == [8, 4, 2, 2, 2, 2, 2, 1]


@pytest.mark.parametrize(
    ("failure", "raised"), [(torch.OutOfMemoryError(), HatevizError), (RuntimeError("a bug"), RuntimeError)]
)
def test_other_failures_are_not_retried_for_ever(failure, raised):
    def fail(items):
        raise failure

    with pytest.raises(raised):
        ShrinkingBatches().run(fail, range(4))
