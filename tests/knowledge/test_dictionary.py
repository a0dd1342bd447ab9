import pytest
import wordfreq

from backcheck.knowledge.dictionary import language_of, zipf


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "the Receive recieve Brewrs"), ("de", "Stra\xdfe \xc4rzte"), ("sl", "zdravnik")],
)
def test_it_reads_the_lists_as_their_library_does(language, words):
    for word in words.split():
        wanted = max(wordfreq.zipf_frequency(word, own) for own in ("en", language))
        assert zipf(word, language) == pytest.approx(wanted, abs=0.011)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "hospital school street county"),
        ("it", "ospedale scuola strada comune azienda"),
        ("ru", "\u0448\u043a\u043e\u043b\u0430 \u0443\u043b\u0438\u0446\u0430 \u044d\u0442\u043e"),
        ("en", "qzxv wrtk bnmp"),
    ],
)
def test_a_column_s_language(language, words):
    assert language_of(words.split()) == language
