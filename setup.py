"""The wheel holds `recipes/` as `umtkit/recipes`, which setup.cfg alone cannot say."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["umtkit*"]), "umtkit.recipes"],
    package_dir={"umtkit.recipes": "recipes"},
)
