import subprocess
import sys

from cfx_core.locations import APP_FOLDER

# `part` needs its package whole. The package dawdles until `part` has been tried, or could not be.
PACKAGE = """
import __main__
__main__.entered.set()
__main__.tried.wait(0.5)
WHOLE = True
"""
PART = """
import sys, __main__
is_whole = hasattr(sys.modules["library"], "WHOLE")
__main__.tried.set()
"""
VISITORS = """
from threading import Event, Thread
from pages.parts.loading import loading

def first_visitor():
    with loading("Loading"):
        import library

entered, tried = Event(), Event()
Thread(target=first_visitor).start()
entered.wait()
with loading("Loading"):
    from library.part import is_whole
print(is_whole)
"""


def test_a_second_visitor_never_sees_a_library_half_loaded(tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "__init__.py").write_text(PACKAGE)
    (tmp_path / "library" / "part.py").write_text(PART)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    said = subprocess.check_output([sys.executable, "-c", VISITORS], cwd=APP_FOLDER, text=True)
    assert said.strip() == "True"
