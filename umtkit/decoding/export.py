"""Exporting one direction of a Transformer as a CTranslate2 model."""

from pathlib import Path

from umtkit.decoding.engine import is_convertible, spec_of
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.errors import InputError
from umtkit.files import read_json, write_json
from umtkit.networks.networks import DIRECTIONS
from umtkit.runtime.authorship import provenance
from umtkit.runtime.staging import staged_folder

CONFIG = "config.json"  # CTranslate2 passes over keys that it does not know


def export_ctranslate2(model: Model, source: str, target: str, output: Path) -> None:
    """Write a folder with which CTranslate2 alone translates tokens from `source` to `target`."""
    model = model.between(source, target)
    direction, system = DIRECTIONS[model.languages.index(source)], model.system
    network = system.networks.serving(direction) if isinstance(system, NeuralSystem) else None
    if not is_convertible(network):
        raise InputError(
            "only a Transformer with a softmax can be exported; "
            "train one with --set network.architecture=transformer --set network.output=softmax"
        )
    words = [network.tables[side].vocabulary.words for side in direction]
    spec = spec_of(network.eval(), direction, words)
    with staged_folder(output, CONFIG) as staged:
        spec.save(str(staged))
        write_json(staged / CONFIG, read_json(staged / CONFIG) | provenance())
