import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from umtkit.cli.main import COMMANDS, umt

UMT = Path(sys.executable).with_name("umt")
PAIR = "--src-lang xa --tgt-lang xb"
TEXTS = f"--src xa.train --tgt xb.train {PAIR} --src-held-out xa.held --tgt-held-out xb.held"
PAIRS = f"--src xa.held --tgt by-lexicon {PAIR}"
TINY = "--set rounds=1 --set fewest_pairs=0"
SHORT = "--set rounds=1 --set round_tokens=500"
TRANSFORMER = "--set network.architecture=transformer --set network.dim=32"
SCORED = "--lang xb --other-language data/test.xa --json"
BOTH_LANGUAGES = """
tokenize --lang {0} data/train.{0} -o {0}.cased
train-truecaser {0}.cased -o {0}.truecaser
tokenize --lang {0} --truecaser {0}.truecaser --lowercase data/train.{0} -o {0}.tok
bpe learn --method {1} --size 900 {0}.tok -o {0}.subwords
bpe apply --model {0}.subwords {0}.tok -o {0}.bpe
hold-out {0}.bpe --part train -o {0}.train
hold-out {0}.bpe --part held-out -o {0}.held
embed {0}.train --dim 32 --epochs 5 -o {0}.vec
train-lm {0}.train -o {0}.arpa
"""
CHAIN = f"""
download {{url}} --sha256 {{sha256}} -o downloaded
synthesize --lines 3000 --test-lines 40 -o data
tidy data/test.xa -o tidy.xa
pairs --src-parallel data/test.xa --tgt-parallel data/test.xb --src-lang xa --tgt-lang xb -o pairs
clean data/test.xa --sample 9 -o sample.xa
split data/test.xa --parallel-to data/test.xb --half first -o half.xa
{BOTH_LANGUAGES.format("xa", "subword-nmt")}
{BOTH_LANGUAGES.format("xb", "sentencepiece")}
sift xa.tok --other xb.tok -o xa.sifted
bpe undo xb.bpe -o xb.joined
tokenize --lang xb --lowercase --undo xb.joined -o xb.raw
train-lm xa.train --classes 5 --classes-output xa.classes -o xa.classes.arpa
leaks xa.tok --test data/test.xa -o leaked
check --src xa.train --tgt xb.train {PAIR} --test data/test.xa -o check.json
induce --src xa.train --tgt xb.train -o induced
align --src xa.vec --tgt xb.vec --dictionary induced/src-tgt.tsv
verdict aligned -o verdict.json
map-vectors xa.vec --alignment aligned --side src -o mapped.vec
word-translate --lexicon aligned/src-tgt.tsv xa.held -o by-lexicon
word-translate --vectors aligned/src.vec aligned/tgt.vec xa.held -o by-vectors
word-translate --lexicon induced/src-tgt.tsv --lm xb.arpa xa.held -o in-context
plan {TEXTS} -o plan.toml
train-phrase {TEXTS} --lexicon induced --plan plan.toml --set rounds=2 -o phrase
export --model phrase --from xa --to xb --moses -o phrases.gz
word-translate --phrases phrases.gz --lm xb.arpa xa.held -o by-phrases
train-dae {TEXTS} --vectors aligned {TRANSFORMER} --set rounds=1 -o dae
backtranslate {TEXTS} --model dae --teacher phrase --set rounds=1 --threads 1 -o neural
word-translate --lexicon induced/tgt-src.tsv xb.held -o made.xa
train {PAIRS} --synthetic xa made.xa xb xb.held --model neural {TINY} -o own
translate --model own --from xa --to xb --tokens --sample xa.held -o sampled
train-lm --neural xb.train --set network.dim=16 --set rounds=1 -o xb.lm
train-dual {TEXTS} --model own --src-lm xa.arpa --tgt-lm xb.lm {SHORT} -o dual
export --model dual --from xa --to xb -o exported
train-reranker {TEXTS} --phrase phrase --neural neural -o reranked
select phrase neural reranked {TEXTS} -o selected
bundle selected {PAIR} --lowercase --src-subwords xa.subwords --tgt-subwords xb.subwords -o model
translate --model model --from xa --to xb data/test.xa -o output.xb
translate --model model --from xa --to xb data/test.xa --shard 2 2 -o shard.xb
evaluate --hyp output.xb --ref data/test.xb --baseline output.xb {SCORED} -o final/xa-xb.json
samples --source data/test.xa output.xb -o samples.txt
card model --scores final/xa-xb.json
scores final/xa-xb.json -o scores.json
report . -o report.html
completion zsh
"""


def test_every_command_chained_through_the_installed_program(tmp_path, write):
    pytest.importorskip("gensim")
    digest = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
    script = CHAIN.format(url=write("letter", "a").as_uri(), sha256=digest)
    calls = [shlex.split(line) for line in script.split("\n") if line]
    tested_apart = {"run", "ask", "teach", "serve"}  # they need a work folder, or never end
    assert {call[0] for call in calls} == set(COMMANDS) - tested_apart
    for call in calls:
        done = subprocess.run([UMT, *call], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (call, done.stderr)
        assert "Warning" not in done.stderr, (call, done.stderr)

    def text(name):
        return (tmp_path / name).read_text()

    assert text("xb.raw") == text("data/train.xb")
    assert json.loads(text("final/xa-xb.json"))["tokenized_bleu_p_value"] == 1
    assert text("sampled").count("\n") == text("xa.held").count("\n")
    assert text("samples.txt").split("\n")[1].endswith(text("output.xb").split("\n")[0])
    assert text("shard.xb").split("\n") == text("output.xb").split("\n")[20:]
    assert text("by-phrases").count("\n") == text("xa.held").count("\n")
    assert text("mapped.vec") == text("aligned/src.vec")
    assert json.loads(text("verdict.json"))["verdict"] in ("good", "weak")
    assert text("by-lexicon") == text("by-vectors") != text("in-context")
    assert json.loads(text("scores.json"))["final"]["xa-xb"]["bleu"] > 50
    piped = subprocess.run(
        [UMT, *["translate", "--model", "model", "--from", "xa", "--to", "xb"]],
        input=text("data/test.xa").replace("\n", "\r\n").encode("utf-8-sig"),
        cwd=tmp_path,
        capture_output=True,
    )
    assert piped.stdout.decode() == text("output.xb")


def test_empty_input_is_translated_as_empty_output(phrase_model, write):
    call = ["translate", "--model", str(phrase_model), "--from", "xa", "--to", "xb"]
    for content in ("", "\n\n"):
        result = CliRunner().invoke(umt, [*call, str(write("text", content))])
        assert (result.exit_code, result.stdout) == (0, content)


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from umtkit.cli.main import umt; umt(['--help'], standalone_mode=False);"
        "print({'numpy', 'torch', 'numba', 'sacremoses', 'sacrebleu', 'gensim'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "train-phrase" in printed
    assert printed.endswith("set()\n")


TRANSLATORS = [
    "word-translate --lexicon text BAD",
    "translate --model MODEL --from xa --to xb BAD",
]
READERS = [
    *TRANSLATORS,
    "tidy BAD",
    "pairs BAD --src-lang xa --tgt-lang xb",
    "sift text --other BAD",
    "card BAD",
    "leaks text --test BAD",
    "tokenize --lang en BAD",
    "train-truecaser BAD",
    "clean text BAD",
    "clean text --parallel-to BAD",
    "hold-out BAD --part train",
    "split BAD --parallel-to text --half first",
    "bpe learn BAD",
    "bpe apply --model BAD text",
    "bpe undo BAD",
    "embed BAD",
    "align --src 2.vec --tgt BAD",
    "align --src 2.vec --tgt 2.vec --dictionary BAD",
    "map-vectors 2.vec --alignment BAD --side src",
    "verdict BAD",
    "induce --src BAD --tgt text",
    "train-lm BAD",
    "word-translate --lexicon BAD text",
    "word-translate --lexicon text --lm BAD text",
    f"plan --src BAD --tgt text {PAIR}",
    f"train-dae --src text --tgt BAD {PAIR}",
    f"backtranslate --src text --tgt text {PAIR} --teacher BAD",
    f"train-phrase --src text --tgt text {PAIR} --lexicon BAD",
    f"train-phrase --src text --tgt text {PAIR} --src-parallel text --tgt-parallel BAD",
    "induce --src text --tgt text --dictionary BAD",
    "hold-out text --part train --add BAD",
    f"train --src BAD --tgt text {PAIR}",
    f"train --src text --tgt text {PAIR} --synthetic xa BAD xb text",
    "evaluate --hyp text --ref text --baseline BAD",
    "evaluate --hyp text --ref text --other-language BAD",
    "split text --parallel-to text --parallel-to BAD --part 1 2",
    "train-lm --neural BAD",
    f"train --src text --tgt text {PAIR} --vocabulary xa BAD",
    f"train-dual --src text --tgt text {PAIR} --model BAD --src-lm text --tgt-lm text",
    "translate --model MODEL --model BAD --from xa --to xa text",
    "samples --source text BAD",
    f"bundle BAD {PAIR}",
    "translate --model BAD --from xa --to xb text",
    "evaluate --hyp BAD --ref text",
    "scores BAD",
    "report BAD",
    f"check --src text --tgt text {PAIR} --test BAD",
]
REFUSALS = [
    *(
        (call.replace("BAD", name), 1, name)
        for call in READERS
        for name in ("absent", "empty", "latin")
        if name != "empty" or call not in TRANSLATORS
    ),
    ("translate --model MODEL --from xa --to xb --shard 3 2 text", 2, "no shard 3 of 2"),
    ("export --model MODEL --from xa --to xb", 1, "only a Transformer"),
    ("align --src 2.vec --tgt 3.vec", 1, "has 2 dimensions but 3.vec has 3"),
    ("evaluate --hyp text --ref 2.vec", 1, "has 4 lines but 2.vec has 2"),
    ("translate --model MODEL --from xa --to fr text", 1, "no language 'fr'"),
    ("translate --model MODEL --from xa --via fr --to xb text", 1, "no language 'fr'"),
    ("translate --model MODEL --model MODEL --tokens --from xa --to xa text", 2, "own tokens"),
    (f"train --src text --tgt text --src text {PAIR}", 2, "once for each corpus"),
    (f"train --src text --tgt text {PAIR} --src-held-out text", 2, "or never"),
    (f"backtranslate --src text --tgt text {PAIR} --via fr", 2, "--teacher"),
    (f"bundle MODEL {PAIR} --truecaser fr text", 2, "other languages: none"),
    ("translate --model MODEL --from xa --to xb --sample text", 2, "only a network"),
    ("evaluate --hyp text --ref text --baseline 2.vec", 1, "has 4 lines but 2.vec has 2"),
    (f"train --src text --tgt 2.vec {PAIR}", 1, "has 4 lines but 2.vec has 2"),
    (f"train --src text --tgt text {PAIR} --synthetic fr text xb text", 2, "pairs: xa, xb"),
    (f"train --src text --tgt text {PAIR} --set network.hidden=64", 2, "lstm or gru"),
    (f"train --src text --tgt text {PAIR} --set network.embeddings=frozen", 2, "frozen"),
    (f"train-phrase --src text --tgt text {PAIR}", 2, "give --lexicon"),
    (f"backtranslate --src text --tgt text {PAIR} --preset artetxe", 2, "need --vectors"),
    ("induce --src text --tgt text --src-parallel text", 2, "go together"),
    ("induce --src text --tgt text", 1, "different words"),
    ("align --src 2.vec --tgt other.vec --method identical", 3, "share no string"),
    ("align --src 2.vec --tgt one.vec", 1, "a single word"),
    ("align --src 2.vec --tgt 2.vec --method numerals", 3, "share no numeral"),
    ("align --src 2.vec --tgt 2.vec --method structure --dictionary text", 2, "no dictionary"),
    ("align --src 2.vec --tgt 2.vec --set hidden=3", 2, "unknown setting 'hidden'"),
    ("align --src 2.vec --tgt 2.vec --device abacus", 2, "abacus"),
    (f"train-dae --src text --tgt text {PAIR} --set size=3", 2, "unknown setting 'size'"),
    (f"train-dae --src text --tgt text {PAIR} --device abacus", 2, "abacus"),
    ("train-dae --src text --tgt text --src-lang a --tgt-lang a", 2, "two different labels"),
]


@pytest.mark.parametrize(("call", "status", "message"), REFUSALS)
def test_bad_input_gets_one_line_and_leaves_no_output(
    call, status, message, write, tmp_path, monkeypatch, phrase_model
):
    monkeypatch.chdir(tmp_path)
    files = {
        "text": "a b\n" * 4,
        "empty": "",
        "latin": b"a 1 2\ncaf\xe9s 1 2\n",
        "2.vec": "a 1 0\nb 0 1\n",
        "3.vec": "a 1 0 0\n",
        "other.vec": "c 1 0\nd 0 1\n",
        "one.vec": "c 1 0\n",
    }
    for name, content in files.items():
        write(name, content)
    arguments = [str(phrase_model) if word == "MODEL" else word for word in call.split()]
    result = CliRunner().invoke(umt, [*arguments, "-o", "out"], catch_exceptions=False)
    assert result.exit_code == status
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == set(files)
