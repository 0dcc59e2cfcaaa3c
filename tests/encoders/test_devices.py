import pytest
import torch

from hateviz.encoders.devices import ShrinkingBatches, describe_device, pick_device, precision
from hateviz.errors import BadInputError, HatevizError


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device("auto") == chosen
    assert pick_device("cpu") == "cpu"


def test_wrong_settings_are_named(monkeypatch):
    with pytest.raises(BadInputError, match=r"no device 'cuda:99' here.*cpu"):
        pick_device("cuda:99")
    monkeypatch.setenv("HATEVIZ_PRECISION", "int8")
    with pytest.raises(BadInputError, match="HATEVIZ_PRECISION"):
        precision("cpu")
    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    assert describe_device("cpu") == "CPU, float32 encoders"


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
