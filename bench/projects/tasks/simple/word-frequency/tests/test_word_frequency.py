from wordcounts import count_words, top_words


def test_case_and_punctuation():
    assert count_words("The cat; the HAT.\nthe end") == {"the": 3, "cat": 1, "hat": 1, "end": 1}


def test_only_letters_make_words():
    assert count_words("r2d2 snake_case it's") == {"r": 1, "d": 1, "snake": 1, "case": 1, "it": 1, "s": 1}


def test_no_words():
    assert count_words("12 ...") == {}
    assert top_words("", 3) == []


def test_most_frequent_first():
    assert top_words("a b b c c c", 2) == [("c", 3), ("b", 2)]


def test_ties_are_alphabetical():
    assert top_words("pear fig apple fig pear kiwi", 3) == [("fig", 2), ("pear", 2), ("apple", 1)]


def test_size_of_the_list():
    assert top_words("a", 5) == [("a", 1)]
    assert top_words("a", 0) == []
