import shutil
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer
from transformers import RobertaConfig, RobertaModel

from hateviz.ml.encoders.features import sentence_features
from hateviz.ml.encoders.registry import find
from hateviz.ml.encoders.text import transformer


def test_a_roberta_cut_to_its_lower_blocks_gives_that_blocks_states(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    shutil.copy(tiny_folder / "minilm-l6" / "tokenizer.json", tmp_path)
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    config = RobertaConfig(
        **shape, vocab_size=tokenizer.get_vocab_size(), pad_token_id=0, initializer_range=0.3
    )
    model = RobertaModel(config).eval()
    model.save_pretrained(tmp_path)
    texts, whole = ["we saw the garden", "blue"], find(str(tmp_path))

    for blocks in (3, 2):
        found = sentence_features(replace(whole, blocks=blocks), texts)
        for text, vector in zip(texts, found, strict=True):
            states = model(
                torch.tensor([tokenizer.encode(text).ids]), output_hidden_states=True
            ).hidden_states
            assert vector == pytest.approx(states[blocks][0].mean(0).detach().numpy(), abs=5e-3)


def test_a_chunk_is_tokenised_before_the_last_is_fetched_and_started_before_that_is_stored(monkeypatch):
    steps = []

    def note(owner, name, step):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **more: steps.append(step) or real(*given, **more))

    note(transformer.Reader, "windows", "tokenise")
    note(transformer.joined, "last_states", "start")
    note(transformer, "_fetch", "fetch")
    record = find("minilm-l6")
    for _ in transformer.TransformerEncoder(record, record.path, "cpu", torch.float32).encode([["a"], ["b"]]):
        steps.append("store")
    assert steps == ["tokenise", "start", "tokenise", "fetch", "start", "store", "fetch", "store"]
