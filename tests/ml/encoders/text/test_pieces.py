import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from hateviz.ml.encoders.record import TextVersion
from hateviz.ml.encoders.text.pieces import Pieces
from hateviz.ml.encoders.text.spelling import fold_leet, fold_lookalikes
from hateviz.ml.encoders.text.words import passages, split_words

TEXTS = ['He said "no." Then (well), he left...', "don't stop-me now, #tag", "你好 world, 你好!"]


@pytest.fixture(params=["byte-level", "sentencepiece"])
def folder(request, tmp_path):
    """Vocabularies in which a piece depends on what stands beside its word."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = (
        pre_tokenizers.ByteLevel(add_prefix_space=False)
        if request.param == "byte-level"
        else pre_tokenizers.Metaspace()
    )
    tokenizer.train_from_iterator(
        [*TEXTS, "a women hate"] * 5, trainers.BpeTrainer(special_tokens=["<unk>"], show_progress=False)
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


@pytest.mark.parametrize("text", TEXTS)
def test_pieces_are_the_tokenizers_own_and_each_word_has_those_that_overlap_it(folder, text):
    own = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text)
    _, _, (ids, spans) = Pieces(folder).whole([TEXTS[1], "", text])
    assert ids == own.ids != Pieces(folder).word_by_word(text).ids
    for word, span in zip(split_words(text), spans, strict=True):
        overlap = [at for at, (start, end) in enumerate(own.offsets) if start < word.end and word.start < end]
        assert list(range(*span)) == overlap != []


@pytest.mark.parametrize(
    "typed", ["hаtе wоmеn", "ｈａｔｅ　ｗｏｍｅｎ", "h\u200bate wo\u200dmen", "hate w o m e n"]
)
def test_disguised_words_get_the_pieces_of_plain_ones(folder, typed):
    disguised, plain = Pieces(folder).whole([typed, "hate women"])
    assert disguised.ids == plain.ids


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("І hаtе а wоmаn", "I hate a woman"),
        ("это сор а не iPhone", "это сор а не iPhone"),
        ("ура", "ура"),
        ("ο σκύλος and the dоg", "ο σκύλος and the dog"),
    ],
)
def test_lookalikes_are_folded_and_real_cyrillic_and_greek_are_not(typed, read):
    assert " ".join(fold_lookalikes(typed.split())) == read


@pytest.mark.parametrize("typed", ["h4t3 w0m3n", "h@te women.", "hate women..."])
def test_plain_spelling_drops_leet_and_the_closing_full_stop_but_keeps_a_span_a_word(folder, typed):
    pieces = Pieces(folder)
    ((ids, spans),) = pieces.whole([typed], TextVersion.PLAIN_SPELLING)
    plain, as_typed = pieces.whole(["hate women", typed])
    assert ids == plain.ids != as_typed.ids
    assert len(spans) == len(split_words(typed))


@pytest.mark.parametrize("word", ["1488", "2nd", "covid19", "@ana", "$"])
def test_numbers_and_names_are_not_leet(word):
    assert fold_leet(word) == word


def test_passages_end_with_sentences_and_overlap_where_there_are_none():
    text = "a b c. d e f g. h i"
    assert [text[start:end] for start, end in passages(text, 7)] == ["a b c.", "d e f g. h i"]
    text = " ".join("abcdefghij")
    assert [text[start:end] for start, end in passages(text, 6)] == ["a b c d e f", "e f g h i j"]
    assert passages(" a b ", 6) == [(0, 5)]


def test_plain_case_reads_shouted_words_as_spoken_ones(folder):
    pieces = Pieces(folder)
    shouted, spoken = pieces.whole(["HATE WOMEN", "hate women"], TextVersion.PLAIN_CASE)
    assert (shouted.ids, shouted.spans.tolist()) == (spoken.ids, spoken.spans.tolist())
    assert pieces.whole(["HATE WOMEN"], TextVersion.PLAIN_SPELLING)[0].ids != spoken.ids
