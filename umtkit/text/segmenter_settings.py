"""The settings with which compounds, affixes and unspaced words are learned."""

from dataclasses import dataclass

from umtkit.config import Settings, group, setting


@dataclass(frozen=True)
class CompoundSettings(Settings):
    """The thresholds that decide which words are split as compounds, and into what."""

    part_count: int = setting(3, "Uses that a word needs to be a part")
    link_share: float = setting(0.05, "Share of all joints that linking letters need", high=1)
    common: int = setting(20, "Uses from which a word stays whole")
    affix_ratio: float = setting(10.0, "A part that is bound this many times as often is an affix")


@dataclass(frozen=True)
class MergeSettings(Settings):
    """The schedule of NPMI thresholds by which letters are merged into words."""

    tightest: float = setting(0.9, "NPMI of the neighbours that are merged first", high=1)
    loosest: float = setting(0.5, "NPMI of those that are merged last", high=1)
    step: float = setting(0.05, "By which the threshold falls", 0.001, 1)
    syllable: float = setting(2.0, "In an alphabet, merging goes on to this mean length", low=1)


@dataclass(frozen=True)
class AffixSettings(Settings):
    """The limits within which EM looks for stems and affixes."""

    max_words: int = setting(60_000, "Frequent words that affixes are learned from", low=10)
    most: int = setting(80, "Affixes of a layer", low=1)
    longest: int = setting(6, "Letters of an affix, at most", 1, 20)
    shortest_stem: int = setting(3, "Letters that a stem keeps", low=1)
    layers: int = setting(1, "Affixes of one word, at most", high=10)
    least_gain: float = setting(0.5, "Nats a word that a layer must explain")


@dataclass(frozen=True)
class MorphSettings(Settings):
    """The thresholds that decide whether a language's affixes are cut, and from which words."""

    unseen: float = setting(0.04, "Share of words seen once, from which auto may cut", high=1)
    ratio: float = setting(1.5, "Times the other language's share that it must then be")
    common: int = setting(20, "Uses from which a word stays whole")
    affix_share: float = setting(0.003, "Share of the words that an affix must be cut from", high=1)
    affixes: AffixSettings = group(AffixSettings())


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    """The settings of the segmenters that are not subword models, a group for each."""

    morphs: MorphSettings = group(MorphSettings())
    compounds: CompoundSettings = group(CompoundSettings())
    unspaced: MergeSettings = group(MergeSettings())


DEFAULTS = SegmenterSettings()
