"""Loading a pretrained encoder through transformers, from a folder or the Hugging Face hub.

Only safetensors are read, and no code of the model's is run.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from umtkit.errors import InputError, UmtError, is_out_of_memory
from umtkit.runtime.authorship import digest_of

_SAFE = {"trust_remote_code": False}


def transformers_library() -> Any:
    """Import transformers, set up to be quiet, to save memory and to convert no model online."""
    # It would ask an outside service to convert a model that has no safetensors.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    # oneDNN would keep a kernel for each of 1,024 shapes of a batch, and gigabytes with them.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")
    try:
        import transformers
    except ImportError as error:
        remedy = "run: pip install 'umtkit[pretrained]'"
        raise InputError(f"a pretrained encoder needs transformers; {remedy}") from error
    transformers.logging.set_verbosity_error()  # it would list the layers that are left out
    transformers.logging.disable_progress_bar()
    return transformers


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn the errors of the hub, the weights and the model, which are many, into one line."""
    try:
        yield
    except Exception as error:
        if isinstance(error, UmtError) or is_out_of_memory(error):
            raise
        cause = " ".join(str(error).split("\n")[0].split()).rstrip(".")
        remedy = "give a folder with config.json, tokenizer.json and model.safetensors"
        if not (Path(name).is_dir() or "safetensors" in cause):
            remedy = "check the name and the network, or give a folder that holds the model"
        raise InputError(f"cannot be loaded as an encoder ({cause}); {remedy}", name) from error


def load_config(name: str) -> Any:
    """Load an encoder's configuration, and refuse a model that also has a decoder."""
    with refusing(name):
        config = transformers_library().AutoConfig.from_pretrained(name, **_SAFE)
    if getattr(config, "is_encoder_decoder", False):
        raise InputError("also has a decoder; choose a masked encoder, such as XLM-R", name)
    return config


def layer_weights(config: Any) -> int:
    """Estimate the number of weights in an encoder's layers, which its costs go by."""
    return 12 * config.num_hidden_layers * config.hidden_size**2


def load_tokenizer(name: str) -> Any:
    """Load an encoder's tokenizer, which must be a fast one so that it can give spans."""
    with refusing(name):
        tokenizer = transformers_library().AutoTokenizer.from_pretrained(name, **_SAFE)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # the library's stand-in
            raise ValueError("it has no tokenizer")
        if not tokenizer.is_fast:
            raise ValueError("its tokenizer is none of the library tokenizers")
    return tokenizer


def load_weights(name: str, auto_class: str, **options: Any) -> Any:
    """Load the model in the type that it was saved in, so that its file is only mapped."""
    with refusing(name):
        model, loading = getattr(transformers_library(), auto_class).from_pretrained(
            name, use_safetensors=True, dtype="auto", output_loading_info=True, **options, **_SAFE
        )
        if missing := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
    return model.eval()


def revision_of(name: str) -> str:
    """Give the hub's commit, or a digest of a folder's weights."""
    if not Path(name).is_dir():
        return Path(transformers_library().utils.cached_file(name, "config.json")).parent.name
    digests = "".join(map(digest_of, sorted(Path(name).glob("*.safetensors"))))
    return f"sha256:{sha256(digests.encode()).hexdigest()}"
