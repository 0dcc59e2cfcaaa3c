"""unitary/toxic-bert, Detoxify's model, batched by length as hateviz batches its own."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

_NAME = "unitary/toxic-bert"


class ToxicBert:
    def __init__(self, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(_NAME)
        self._model = AutoModelForSequenceClassification.from_pretrained(_NAME).eval().to(device, dtype)

    @torch.inference_mode()
    def scores(self, texts: Sequence[str], size: int = 32) -> dict[str, np.ndarray]:
        order = np.argsort([len(ids) for ids in self._tokenizer(list(texts), truncation=True)["input_ids"]])
        parts = []
        for start in range(0, len(texts), size):
            batch = [texts[row] for row in order[start : start + size]]
            inputs = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            parts.append(self._model(**inputs.to(self._model.device)).logits.float().sigmoid().cpu().numpy())
        chances = np.concatenate(parts)[np.argsort(order)]
        return {name: chances[:, column] for column, name in self._model.config.id2label.items()}
