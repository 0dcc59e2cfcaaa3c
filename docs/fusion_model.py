"""A torch module and its state dict, as a model for hateviz. guides/other-models.md explains it."""

from functools import cache
from pathlib import Path
from zlib import crc32

import torch
from torch import nn


class Fusion(nn.Module):
    """Stands for your own net. The photo steers the attention over words, and a gate lets it in."""

    def __init__(self):
        super().__init__()
        self.words, self.photo = nn.Embedding(4096, 16), nn.Linear(3 * 8 * 8, 16)
        self.gate, self.out = nn.Linear(32, 16), nn.Linear(16, 1)

    def forward(self, words, image):
        vectors = self.words(torch.tensor([crc32(word.lower().encode()) % 4096 for word in words]).long())
        pixels = torch.tensor(list(image.resize((8, 8)).tobytes() if image else bytes(192))) / 255
        photo = self.photo(pixels).tanh()
        attention = (vectors @ photo / 4).softmax(0)
        gate = self.gate(torch.cat([attention @ vectors, photo])).sigmoid()
        return self.out(attention @ vectors + gate * photo), attention, gate


@cache
def trained():
    net = Fusion()
    net.load_state_dict(torch.load(Path(__file__).with_name("fusion.pt"), weights_only=True))
    return net.eval()


@torch.no_grad()
def predict(texts, images):
    for words, image in zip(map(str.split, texts), images, strict=True):
        logit, attention, gate = trained()(words, image)
        yield {"score": logit.sigmoid(), "words": words, "attention": attention, "gates": {"photo": gate}}
