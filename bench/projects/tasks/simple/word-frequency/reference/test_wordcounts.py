from wordcounts import top_words


def test_top():
    assert top_words("b A a", 1) == [("a", 2)]
