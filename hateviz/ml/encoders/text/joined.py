"""BERT or RoBERTa over texts of several lengths in one pass.

Only attention has to know where a text ends. The other layers read all tokens as one matrix, so a CPU
fetches their weights once for a few short texts, and a GPU gets a few large kernels.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

# oneDNN compiles a kernel for each number of rows that it meets.
_ROWS = 16


def can_join(model: Any) -> bool:
    positions = getattr(model.config, "position_embedding_type", "absolute")
    return bool(model.config.model_type in ("bert", "roberta") and positions == "absolute")


def last_states(model: Any, groups: Sequence[Tensor], masks: Sequence[Tensor | None]) -> list[Tensor]:
    """From (texts, length) ids to (texts, length, width), for each group. One with padding has a mask."""
    ids = torch.cat([group.flatten() for group in groups])
    places = torch.cat(
        [torch.arange(group.shape[1], device=ids.device).repeat(len(group)) for group in groups]
    )
    if model.config.model_type == "roberta":
        places += model.config.pad_token_id + 1
    states = model.embeddings(ids[None], torch.zeros_like(ids)[None], places[None])[0]
    if spare := -len(ids) % _ROWS:
        states = pad(states, (0, 0, 0, spare))
    masks = [None if mask is None else mask.bool()[:, None, None] for mask in masks]
    for layer in model.encoder.layer:
        states = layer.attention.output(_attend(layer.attention.self, states, groups, masks), states)
        states = layer.output(layer.intermediate(states), states)
    return _apart(states, groups)


def _attend(
    attention: Any, states: Tensor, groups: Sequence[Tensor], masks: Sequence[Tensor | None]
) -> Tensor:
    heads = (attention.num_attention_heads, -1)
    projected = [
        _apart(project(states).unflatten(1, heads), groups)
        for project in (attention.query, attention.key, attention.value)
    ]
    found = torch.zeros_like(states)
    for own, mask, *three in zip(_apart(found.unflatten(1, heads), groups), masks, *projected, strict=True):
        query, key, value = (each.transpose(1, 2) for each in three)
        own.copy_(scaled_dot_product_attention(query, key, value, mask).transpose(1, 2))
    return found


def _apart(rows: Tensor, groups: Sequence[Tensor]) -> list[Tensor]:
    """Views, which leave out the spare rows."""
    sizes = [group.numel() for group in groups]
    parts = rows[: sum(sizes)].split(sizes)
    return [part.view(*group.shape, *rows.shape[1:]) for part, group in zip(parts, groups, strict=True)]
