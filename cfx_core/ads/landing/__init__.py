"""An ad's landing page: fetching it, reading its HTML, and the facts that need no outcomes."""
