"""The `read` observation."""

import codecs

from planlog._core.effects import Json
from planlog._core.expressions import PartialText
from planlog._core.places import excerpt, place_path
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.text import is_utf8

MAX_READ_BYTES = 1 << 20


class ReadObserver:
    def fit(self, args: Args, view: View) -> None:
        excerpt(args["source"], view.read(place_path(args["source"])))

    def observe(self, args: Args, view: View) -> Json:
        path = place_path(args["source"])
        data = excerpt(args["source"], view.read(path))
        truncated = len(data) > MAX_READ_BYTES
        # The incremental decoder holds back a character that the limit cuts in two.
        text = codecs.getincrementaldecoder("utf-8")("replace").decode(data[:MAX_READ_BYTES], final=not truncated)
        lossy = not is_utf8(data)
        text = PartialText(text) if truncated or lossy else text
        return {"path": path, "text": text, "truncated": truncated, "lossy": lossy}
