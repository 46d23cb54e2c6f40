"""Files that a visitor can take away."""

import io

from cfx_core.tabular import Bundle, save_bundle


def saved_bundle(bundle: Bundle) -> bytes:
    """The content of a .cfx file that holds `bundle`."""
    file = io.BytesIO()
    save_bundle(bundle, file)
    return file.getvalue()
