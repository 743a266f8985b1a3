"""The style sheets and the script. They stand in the page itself, and its policy admits them by their digests."""

import hashlib
from base64 import b64encode
from importlib.resources import files

_HERE = files(__name__)

STYLE = "".join((_HERE / name).read_text("utf-8") for name in ("page.css", "steps.css", "graph.css", "diff.css"))
SCRIPT = (_HERE / "page.js").read_text("utf-8")


def content_policy(*, served: bool) -> str:
    """A page that is written to a file has no script and no form."""
    rules = ["default-src 'none'", f"style-src {_source(STYLE)}", "img-src data:", "base-uri 'none'"]
    if not served:
        return "; ".join([*rules, "form-action 'none'"])
    live = [f"script-src {_source(SCRIPT)}", "connect-src 'self'", "form-action 'self'", "frame-ancestors 'none'"]
    return "; ".join([*rules, *live, "require-trusted-types-for 'script'"])


def _source(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
