"""Where the dashboard's files are: in `cfx_app/` when installed, at the root of a checkout."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
APP_FOLDER = _ROOT / "cfx_app" if (_ROOT / "cfx_app").is_dir() else _ROOT
ASSETS = APP_FOLDER / "assets"
