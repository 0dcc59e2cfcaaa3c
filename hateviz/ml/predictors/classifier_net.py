"""The torch half of a Hugging Face text classifier: its outputs for a text."""

import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from hateviz.core.errors import BadInputError
from hateviz.core.lazy import transformers
from hateviz.core.progress import Progress
from hateviz.ml.encoders import pretrained
from hateviz.ml.encoders.devices import ShrinkingBatches, pick_device, precision, send, tokens_a_batch
from hateviz.ml.encoders.memory import making_room
from hateviz.ml.encoders.text.words import passages, split_words

# For a tokenizer that states no limit of its own.
_USUAL_MOST_TOKENS = 512
_USUAL_WIDTH = 768


class ClassifierNet:
    """Hold `turn` while using the tokenizer or hooking the model: neither can be shared by threads."""

    @making_room
    def __init__(self, folder: Path, name: str, column: int, head: str, device: str) -> None:
        self.device, self.turn = pick_device(device), threading.RLock()
        self._column, self._head = column, head
        try:
            self.model = pretrained.load("AutoModelForSequenceClassification", folder).to(self.device)
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
        except (BadInputError, OSError, ValueError, TypeError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0].replace(f"The encoder in {folder}", "It")
            raise BadInputError(
                f"{name} is not a classifier that transformers runs without remote code. {cause}"
            ) from error
        # With no files to read, transformers makes a tokenizer that knows no word.
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise BadInputError(f"{name} has no tokenizer. Save its tokenizer in the same folder.")
        limit = self.tokenizer.model_max_length
        self._most_tokens = min(limit if limit < 10**6 else _USUAL_MOST_TOKENS, _places(self.model) or limit)
        self._pads = self.tokenizer.pad_token_id is not None and self.model.config.pad_token_id is not None
        width = getattr(self.model.config, "hidden_size", _USUAL_WIDTH)
        self._batch_tokens = tokens_a_batch(self.device, width, on_cpu=4096)

    def tokens(self, texts: Sequence[str], **options: Any) -> Any:
        with self.turn:
            return self.tokenizer(list(texts), truncation=True, max_length=self._most_tokens, **options)

    def count(self, text: str) -> int:
        """The text's own tokens, however many."""
        with self.turn:
            return len(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def spans(self, text: str, start: int = 0) -> list[tuple[int, int]]:
        """Character ranges that cover the text and each fit the model. A text that fits is one range."""
        room = self._most_tokens - self.tokenizer.num_special_tokens_to_add()
        if (tokens := self.count(text)) <= room or len(text) == 1:
            return [(start, start + len(text))]
        if (words := len(split_words(text, None))) > 1:
            parts = passages(text, max(1, words * room // tokens))
        else:
            parts = [(0, len(text) // 2), (len(text) // 2, len(text))]
        return [
            span
            for first, last in parts
            if text[first:last].strip()
            for span in self.spans(text[first:last], start + first)
        ]

    def logit(self, ids: Tensor, mask: Tensor) -> Tensor:
        """(B,). Its sigmoid is the score, for either head."""
        logits: Tensor = self.model(input_ids=ids, attention_mask=mask).logits
        own = logits[:, self._column]
        if self._head == "sigmoid" or logits.shape[1] == 1:
            return own
        return own - torch.cat([logits[:, : self._column], logits[:, self._column + 1 :]], 1).logsumexp(1)

    def scores(self, texts: Sequence[str], progress: Progress) -> list[list[float]]:
        """For each text, every output's score, which is that of its highest passage."""
        with self.turn:
            whole = self.tokenizer(list(texts), verbose=False)["input_ids"]
        cut = [
            [ids]
            if len(ids) <= self._most_tokens
            else self.tokens([text[start:end] for start, end in self.spans(text)])["input_ids"]
            for text, ids in zip(texts, whole, strict=True)
        ]
        found = iter(self._scores([ids for own in cut for ids in own], progress))
        return [[max(output) for output in zip(*islice(found, len(own)), strict=True)] for own in cut]

    def passage_scores(self, texts: Sequence[str], progress: Progress) -> list[float]:
        """Its own output's, for texts that fit the model."""
        return [row[self._column] for row in self._scores(self.tokens(texts)["input_ids"], progress)]

    def _scores(self, passages: Sequence[list[int]], progress: Progress) -> list[list[float]]:
        def in_batches(tokens: int) -> list[list[float]]:
            waiting = sorted(range(len(passages)), key=lambda row: -len(passages[row]))
            found: dict[int, list[float]] = {}
            while waiting:
                size = max(1, tokens // len(passages[waiting[0]])) if self._pads else 1
                rows, waiting = waiting[:size], waiting[size:]
                found.update(zip(rows, self._batch_scores([passages[row] for row in rows]), strict=True))
                progress("Scoring", len(found), len(passages))
            return [found[row] for row in range(len(passages))]

        return ShrinkingBatches().fit(in_batches, self._batch_tokens)

    def _batch_scores(self, passages: list[list[int]]) -> list[list[float]]:
        """A GPU takes float16, as bfloat16 would round many logits alike. Gradients need float32 weights."""
        half = self.device != "cpu" and precision(self.device) is not torch.float32
        with self.turn, torch.no_grad():
            batch = self.tokenizer.pad(
                {"input_ids": passages}, self._pads, return_tensors="pt", verbose=False
            )
            ids, mask = (send(batch[key], self.device) for key in ("input_ids", "attention_mask"))
            with torch.autocast(torch.device(self.device).type, torch.float16, enabled=half):
                logits: Tensor = self.model(input_ids=ids, attention_mask=mask).logits.float()
            if half and (lost := ~logits.isfinite().all(1)).any():
                logits[lost] = self.model(input_ids=ids[lost], attention_mask=mask[lost]).logits
        apart = self._head == "sigmoid" or logits.shape[1] == 1
        return (logits.sigmoid() if apart else logits.softmax(1)).tolist()


def _places(model: Any) -> int:
    """How many tokens have a position, or 0 for no limit. RoBERTa's kin count on from their padding's."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    unused = 0 if (padding := getattr(table, "padding_idx", None)) is None else padding + 1
    return max(int(getattr(model.config, "max_position_embeddings", 0) - unused), 0)
