"""The settings with which compounds and unspaced words are learned."""

from dataclasses import dataclass

from umtkit.config import Settings, group, setting


@dataclass(frozen=True)
class CompoundSettings(Settings):
    part_count: int = setting(3, "Uses that a word needs to be a part")
    link_share: float = setting(0.05, "Share of all joints that linking letters need", high=1)
    common: int = setting(20, "Uses from which a word stays whole")
    affix_ratio: float = setting(10.0, "A part that is bound this many times as often is an affix")


@dataclass(frozen=True)
class MergeSettings(Settings):
    tightest: float = setting(0.9, "NPMI of the neighbours that are merged first", high=1)
    loosest: float = setting(0.5, "NPMI of those that are merged last", high=1)
    step: float = setting(0.05, "By which the threshold falls", 0.001, 1)
    syllable: float = setting(2.0, "In an alphabet, merging goes on to this mean length", low=1)


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    compounds: CompoundSettings = group(CompoundSettings())
    unspaced: MergeSettings = group(MergeSettings())


DEFAULTS = SegmenterSettings()
