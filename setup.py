"""Lays out the wheel: the engine as it is, and the dashboard's files under `cfx_app/`."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["cfx_core*"]), "cfx_app"],
    package_dir={"cfx_app": "."},
    include_package_data=False,
    package_data={
        "cfx_core": ["**/*.html"],
        "cfx_app": [
            "pages/**/*.py",
            "pages/**/*.js",
            "pages/**/*.css",
            "pages/**/*.html",
            "assets/**/*",
            ".streamlit/config.toml",
        ],
    },
)
