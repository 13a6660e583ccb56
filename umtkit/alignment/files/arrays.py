"""A lexicon within a model folder."""

from itertools import chain, islice
from pathlib import Path

import numpy as np

from umtkit.alignment.files.lexicon import Lexicon
from umtkit.runtime.arrays import as_array, as_words, deflated, read_arrays, write_arrays


def save_lexicon(path: Path, lexicon: Lexicon) -> None:
    """As arrays, which a model opens many times as fast as text."""
    translations, scores = zip(*chain.from_iterable(lexicon.values()), strict=True)
    numbers = {word: number for number, word in enumerate(dict.fromkeys(translations))}
    arrays = {"words": as_array(lexicon), "other_words": as_array(numbers)}
    arrays["sizes"] = np.array(list(map(len, lexicon.values())))
    arrays["translations"] = np.array(list(map(numbers.__getitem__, translations)))
    write_arrays(path, deflated(arrays | {"scores": np.array(scores, np.float32)}))


def load_lexicon(path: Path) -> Lexicon:
    arrays = read_arrays(path)
    translations = map(as_words(arrays["other_words"]).__getitem__, arrays["translations"].tolist())
    candidates = zip(translations, arrays["scores"].tolist(), strict=True)
    sizes = zip(as_words(arrays["words"]), arrays["sizes"].tolist(), strict=True)
    return {word: list(islice(candidates, size)) for word, size in sizes}
