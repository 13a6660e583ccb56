"""The recipes for public corpora. Each fetches and cuts its text, and then runs the pipeline."""

import shlex
from pathlib import Path

from umtkit.errors import SettingError
from umtkit.pipeline.graph import Graph
from umtkit.pipeline.stages import PAPERS, Stages
from umtkit.pipeline.variables import Variables, quoted

_MULTI30K = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw"
)
_COMPRESSED = (".gz", ".xz", ".bz2", ".zst", "")


def source(graph: Graph, v: Variables, name: str, origin: str) -> str:
    """Name a file of a corpus. It is in DATA, plain or compressed, or else it is downloaded.

    `origin` is what `umt download` takes to fetch it.
    """
    if v.data:
        forms = (v.data / f"{name.removesuffix('.gz')}{suffix}" for suffix in _COMPRESSED)
        return quoted(next(filter(Path.exists, (v.data / name, *forms)), v.data / name))
    if not (path := v.folder / "download" / name).exists() and not graph.makers(str(path)):
        graph.add(f"download {origin} -o {quoted(path)}")
    return quoted(path)


def member(graph: Graph, v: Variables, archive: str, name: str) -> str:
    """Name a file of a corpus that is published within an archive."""
    is_needed = not (v.data or (v.folder / "download" / Path(name).name).exists())
    packed = source(graph, v, Path(archive).name, f"{v.url}/{archive}") if is_needed else ""
    return source(graph, v, Path(name).name, f"--archive {packed} {name}")


def captions(graph: Graph, v: Variables, name: str) -> str:
    """Name a file of Multi30k, which is checked against the digest of a pinned commit."""
    lines = Path(__file__).with_name("multi30k.sha256").read_text().splitlines()
    digests = {file: digest for digest, file in map(str.split, lines)}
    if f"{name}.gz" not in digests and not v.data:
        raise SettingError(f"Multi30k has no {name}; use TEST_SET=test_2016_flickr or val")
    origin = f"{v.url or _MULTI30K}/{name}.gz --sha256 {digests.get(f'{name}.gz')}"
    return source(graph, v, f"{name}.gz", origin)


def demo(graph: Graph, v: Variables) -> None:
    """Train on synthetic text in two invented languages."""
    data = f"{v.work}/synthetic"
    graph.add(f"synthesize --seed {v.seed} -o {data}")
    texts = {"src": f"{data}/train.xa", "tgt": f"{data}/train.xb"}
    tests = {"src_test": f"{data}/test.xa", "tgt_test": f"{data}/test.xb"}
    Stages(graph, v.but(src_lang="xa", tgt_lang="xb", **texts, **tests)).run()


def multi30k(graph: Graph, v: Variables) -> None:
    """Train on two halves of Multi30k that are not parallel."""
    src, tgt = sides = v.pair.split("-")
    train = {x: captions(graph, v, f"train.{x}") for x in sides}
    src_test, tgt_test = (captions(graph, v, f"{v.test_set}.{x}") for x in sides)
    raw = f"{v.work}/text/raw"
    for x, other, half in ((src, tgt, "first"), (tgt, src, "second")):
        options = f"--parallel-to {train[other]} --half {half} --seed {v.seed}"
        graph.add(f"split {train[x]} {options} -o {raw}.{x}")
    v = v.but(src_lang=src, tgt_lang=tgt, src_test=src_test, tgt_test=tgt_test)
    Stages(graph, v.but(src=f"{raw}.{src}", tgt=f"{raw}.{tgt}")).run()


def europarl(graph: Graph, v: Variables) -> None:
    """Train on French and English parts of Europarl that share no sentence."""
    if not v.data:
        _cut_europarl(graph, v)

    def given(name: str) -> dict[str, str]:
        files = {x: f"{name}.{x}" for x in ("fr", "en")}
        return {
            x: source(graph, v, file, "") if v.data else f"{v.work}/cut/{file}"
            for x, file in files.items()
        }

    tests = given(v.test_set)
    v = v.but(src_lang="fr", tgt_lang="en", src_test=tests["fr"], tgt_test=tests["en"])
    _train_on_samples(graph, v, given("mono"), given("parallel") if v.parallel_lines else {})


def _cut_europarl(graph: Graph, v: Variables) -> None:
    """Give each language a third of the release. The last third has the pairs and the test sets."""
    cut, ways = f"{v.work}/cut", (("fr", "en"), ("en", "fr"))
    release = {x: member(graph, v, "fr-en.tgz", f"europarl-v7.fr-en.{x}") for x, _ in ways}
    for third, (x, other) in enumerate(ways, 1):
        split = f"split {release[x]} --parallel-to {release[other]}"
        graph.add(f"{split} --part {third} 3 -o {cut}/mono.{x}")
        graph.add(f"{split} --part 3 3 -o {cut}/rest.{x}")
    for third, name in enumerate(("parallel", "dev-pool", "test-pool"), 1):
        for x, other in ways:
            split = f"split {cut}/rest.{x} --parallel-to {cut}/rest.{other}"
            graph.add(f"{split} --part {third} 3 -o {cut}/{name}.{x}")
    for name in ("dev", "test"):
        for x, other in ways:
            pool = f"{cut}/{name}-pool.{x} --parallel-to {cut}/{name}-pool.{other}"
            graph.add(f"clean {pool} --sample 2000 -o {cut}/{name}.{x}")


def wmt14(graph: Graph, v: Variables) -> None:
    """Train on News Crawl in English and one more language, and score on a newstest."""
    if v.test_set not in ("newstest2013", "newstest2014"):
        raise SettingError(f"TEST_SET is newstest2013 or newstest2014, not {v.test_set!r}")

    def news(x: str) -> str:
        names = (f"news.{year}.{x}.shuffled.gz" for year in shlex.split(v.years))
        folder = f"{v.url}/wmt14/training-monolingual-news-crawl"
        return " ".join(source(graph, v, name, f"{folder}/{name}") for name in names)

    def commentary(x: str) -> str:
        name = f"training/news-commentary-v9.{v.src_lang}-en.{x}"
        return member(graph, v, "wmt14/training-parallel-nc-v9.tgz", name)

    def test(kind: str, x: str) -> str:
        if v.test_set == "newstest2013":  # each language's source is also its reference
            return member(graph, v, "wmt13/test.tgz", f"test/newstest2013-src.{x}.sgm")
        name = f"test-full/newstest2014-{v.src_lang}en-{kind}.{x}.sgm"
        return member(graph, v, "wmt14/test-full.tgz", name)

    sides = v.src_lang, "en"
    v = v.but(
        tgt_lang="en",
        mono_lines=v.mono_lines or ("15000000" if v.system in PAPERS else "2000000"),
        src_test=test("src", v.src_lang),
        tgt_test=test("src", "en"),
        src_ref=test("ref", v.src_lang),
        tgt_ref=test("ref", "en"),
    )
    pairs = {x: commentary(x) for x in sides if v.parallel_lines}
    _train_on_samples(graph, v, {x: news(x) for x in sides}, pairs)


def _train_on_samples(
    graph: Graph, v: Variables, texts: dict[str, str], pairs: dict[str, str]
) -> None:
    """Train on MONO_LINES random lines of each language's text, and PARALLEL_LINES of any pairs."""
    raw, parallel = f"{v.work}/text/raw", f"{v.work}/text/parallel-raw"
    src, tgt = texts
    for x, other in ((src, tgt), (tgt, src)):
        graph.add(f"clean {texts[x]} --sample {v.mono_lines} --seed {v.seed} -o {raw}.{x}")
        if pairs:
            options = f"--parallel-to {pairs[other]} --sample {v.parallel_lines} --seed {v.seed}"
            graph.add(f"clean {pairs[x]} {options} -o {parallel}.{x}")
    if pairs:
        v = v.but(src_parallel=f"{parallel}.{src}", tgt_parallel=f"{parallel}.{tgt}")
    Stages(graph, v.but(src=f"{raw}.{src}", tgt=f"{raw}.{tgt}")).run()
