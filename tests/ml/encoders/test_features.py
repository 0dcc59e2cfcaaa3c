import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from hateviz.core.errors import BadInputError, BadPhotoError, CancelledError, NotFoundError
from hateviz.core.photos import open_photo
from hateviz.ml.encoders import pretrained
from hateviz.ml.encoders.download import fetch
from hateviz.ml.encoders.features import image_features, photo_features, sentence_features, word_features
from hateviz.ml.encoders.photo.encoder import PhotoEncoder
from hateviz.ml.encoders.registry import ENCODERS, find
from hateviz.ml.encoders.text.transformer import TransformerEncoder
from hateviz.ml.encoders.text.words import split_words

TEXTS = [
    "a red fox",
    "",
    "the fox, who is red, sleeps 🦊 你好 [SEP] \ud800",
    "a red fox",
    "far " * 400 + "end",
]
PHOTO_ENCODERS = ["resnet-50", "dinov2-small", "siglip2"]


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.fixture
def encoded(monkeypatch):
    """Every text and photo that reaches an encoder."""
    seen = []

    def photos(self, items, real=PhotoEncoder.encode):
        seen.extend(items)
        return real(self, items)

    def texts(self, chunks, real=TransformerEncoder.encode, **options):
        seen.extend(text for chunk in chunks for text in chunk)
        return real(self, chunks, **options)

    monkeypatch.setattr(PhotoEncoder, "encode", photos)
    monkeypatch.setattr(TransformerEncoder, "encode", texts)
    return seen


@pytest.mark.parametrize("name", ENCODERS)
def test_a_feature_has_its_width_and_does_not_depend_on_its_batch(name, noise_photos):
    encode, items = (
        (photo_features, noise_photos(5)) if find(name).takes_photos else (sentence_features, TEXTS)
    )
    together = encode(name, items, cache=False)
    alone = np.concatenate([encode(name, [item], cache=False) for item in items])
    assert together.shape == (5, find(name).width)
    assert np.isfinite(together).all()
    assert not np.array_equal(together[0], together[2])
    assert cosines(together, alone).min() > 0.9999
    assert encode(name, []).shape == (0, find(name).width)


def test_resnet_gives_the_same_features_under_onnx_runtime_as_in_transformers(noise_photos):
    record = find("resnet-50")
    folder = fetch(record)
    encoder, plain = PhotoEncoder(record, folder, "cpu", torch.float32), pretrained.load("AutoModel", folder)
    pixels = [encoder.read(photo.path) for photo in noise_photos(2)]
    scaled = (torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2) - encoder._mean) / encoder._deviation
    expected = plain(scaled).pooler_output.flatten(1)
    np.testing.assert_allclose(encoder.encode(pixels), expected, rtol=2e-3, atol=1e-3)


def test_each_word_has_a_row_and_the_end_of_a_long_text_counts():
    features = word_features("minilm-l6", TEXTS)
    assert [len(rows) for rows in features] == [len(split_words(text)) for text in TEXTS]
    first, second = sentence_features("minilm-l6", ["far " * 400 + "end", "far " * 400 + "zzz"])
    assert not np.array_equal(first, second)


def test_text_features_equal_a_plain_transformers_pass(tiny_folder, monkeypatch):
    from tokenizers import Tokenizer
    from transformers import AutoModel

    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    folder, text = tiny_folder / "minilm-l6", "Foxes sleep, a lot"
    tokens = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text)
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(torch.tensor([tokens.ids])).last_hidden_state[0].numpy()
    words = [states[[owner == word for owner in tokens.word_ids]].mean(0) for word in range(5)]
    np.testing.assert_allclose(word_features("minilm-l6", [text])[0], words, atol=3e-3)
    np.testing.assert_allclose(sentence_features("minilm-l6", [text])[0], states.mean(0), atol=3e-3)


@pytest.mark.parametrize("name", ["resnet-50", "siglip2"])
def test_photo_features_equal_a_plain_transformers_pass(name, tiny_folder, noise_photos, monkeypatch):
    from transformers import AutoModel

    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    photos = noise_photos(1)
    pixels = np.array(open_photo(photos[0].path).resize((32, 32), Image.Resampling.BILINEAR))
    with torch.no_grad():
        inputs = torch.from_numpy(pixels).permute(2, 0, 1)[None] / 127.5 - 1
        expected = AutoModel.from_pretrained(tiny_folder / name)(inputs).pooler_output.flatten(1)
    np.testing.assert_allclose(photo_features(name, photos), expected, rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize("name", [*PHOTO_ENCODERS, "minilm-l6", "siglip2-text"])
@pytest.mark.parametrize("half", ["bfloat16", "float16"])
def test_half_precision_agrees_with_float32_and_is_cached_apart(name, half, noise_photos, monkeypatch):
    encode, items = (
        (photo_features, noise_photos(3)) if find(name).takes_photos else (sentence_features, TEXTS)
    )
    features = []
    for precision in ("float32", half):
        monkeypatch.setenv("HATEVIZ_PRECISION", precision)
        features.append(encode(name, items))
    assert not np.array_equal(*features)
    assert cosines(*features).min() > 0.999


@pytest.mark.parametrize(("name", "layer"), [("minilm-l6", "intermediate.dense"), ("dinov2-small", "fc1")])
def test_what_overflows_in_float16_is_encoded_in_float32(
    name, layer, tiny_folder, tmp_path, noise_photos, monkeypatch
):
    folder = shutil.copytree(tiny_folder / name, tmp_path / "loud")
    weights = load_file(folder / "model.safetensors")
    weights[next(key for key in weights if key.endswith(f"{layer}.weight"))] *= 1e6
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    encode, items = (photo_features, noise_photos(3)) if find(name).takes_photos else (word_features, TEXTS)
    features = []
    for precision in ("float32", "float16"):
        monkeypatch.setenv("HATEVIZ_PRECISION", precision)
        features.append(np.concatenate(encode(str(folder), items)))
    assert np.isfinite(features).all()
    np.testing.assert_allclose(*features, atol=2e-3)


def test_each_distinct_input_is_encoded_once(encoded, noise_photos):
    photos = noise_photos(3) * 2

    def everything():
        words = np.concatenate(word_features("minilm-l6", TEXTS))
        return words, sentence_features("minilm-l6", TEXTS), photo_features("resnet-50", photos)

    first = everything()
    assert len(encoded) == 4 + 3
    assert all(np.array_equal(a, b) for a, b in zip(first, everything(), strict=True))
    assert len(encoded) == 4 + 3


def test_cached_features_do_not_need_transformers():
    sentence_features("minilm-l6", ["known"])
    script = (
        "import sys; from hateviz.ml.encoders.features import sentence_features\n"
        "assert sentence_features('minilm-l6', ['known']).any()\n"
        "assert not {'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_uncached_calls_leave_nothing_behind(encoded, noise_photos):
    photos = noise_photos(1)
    in_memory = image_features("resnet-50", [open_photo(photos[0].path)])
    sentence_features("minilm-l6", ["x"], cache=False)
    np.testing.assert_array_equal(in_memory, photo_features("resnet-50", photos))
    sentence_features("minilm-l6", ["x"])
    assert len(encoded) == 4


def test_changed_weights_are_another_revision(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder / "minilm-l6", tmp_path / "mine")
    before, revision = sentence_features(str(folder), ["fox"]), find(str(folder)).revision
    assert revision == find("minilm-l6").revision
    weights = {name: 2 * tensor for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    assert find(str(folder)).revision != revision
    assert not np.allclose(before, sentence_features(str(folder), ["fox"]))


def test_a_bad_photo_is_named_and_the_others_are_kept(encoded, noise_photos):
    photos = noise_photos(6)
    photos[1].path.write_bytes(b"junk")
    with pytest.raises(BadPhotoError, match=r"1\.png"):
        photo_features("resnet-50", photos)
    photo_features("resnet-50", [photos[0], *photos[2:]])
    assert len(encoded) == 5


def test_cancelled_work_is_not_done_again(encoded, noise_photos):
    def cancel(stage, done, total):
        if done:
            raise CancelledError

    photos = noise_photos(10)
    with pytest.raises(CancelledError):
        photo_features("resnet-50", photos, progress=cancel)
    assert 0 < len(encoded) < 10
    photo_features("resnet-50", photos)
    assert len(encoded) == 10


def test_the_wrong_encoder_is_named():
    with pytest.raises(BadInputError, match="does not encode photos"):
        photo_features("minilm-l6", [])
    with pytest.raises(BadInputError, match="does not encode sentences"):
        sentence_features("resnet-50", [])
    with pytest.raises(BadInputError, match="words in context"):
        word_features("siglip2-text", [])
    with pytest.raises(NotFoundError, match="resnet-50"):
        find("resnet-5" + "1" * 5000)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("tokenizer.json", "{}", "tokenizer.json cannot be read"),
        ("config.json", "{", "cannot be read as JSON"),
        ("config.json", '{"model_type": "gpt2"}', "of type 'gpt2'"),
        ("config.json", '{"model_type": "bert"}', "does not give 'hidden_size'"),
        ("model.safetensors", "junk", "cannot be loaded"),
    ],
)
def test_a_broken_folder_is_named(tiny_folder, tmp_path, file, content, message):
    folder = shutil.copytree(tiny_folder / "minilm-l6", tmp_path / "broken")
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(BadInputError, match=message):
        sentence_features(str(folder), ["fox"])


def test_missing_weights_are_not_replaced_by_random_ones(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder / "minilm-l6", tmp_path / "mixed")
    shutil.copy(tiny_folder / "resnet-50" / "model.safetensors", folder)
    with pytest.raises(BadInputError, match=r"lacks \d+ weights"):
        sentence_features(str(folder), ["fox"])
