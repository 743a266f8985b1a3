"""A scratch workspace for index and the observations."""

from support.files import Folder, Unwatched

from planlog._adapters.observe.read import ReadObserver
from planlog._adapters.observe.search import SearchObserver
from planlog._adapters.observe.symbols.index import IndexAdapter
from planlog._adapters.observe.symbols.locate import LocateObserver
from planlog._core.effects import Admitted, Effect
from planlog._kb.symbols import prolog_symbols


def _scope(path):
    return "all" if path is None else {"glob": path} if "*" in path else {"path": path}


class Project(Folder):
    def index(self, path=None, watch=None):
        admitted = Admitted("a1", Effect("index", "index", path or ".", {"scope": _scope(path)}))
        return IndexAdapter(self.roots, prolog_symbols).perform(admitted, watch or Unwatched()).result

    def locate(self, name, view=None, **fields):
        args = {"symbol": {"name": name, **fields}}
        return LocateObserver(self.roots, prolog_symbols).observe(args, view or self.view())

    def text(self, found):
        span = found["span"]
        return self.get(span["file"])[span["start_byte"] : span["end_byte"]].decode(errors="replace")

    def search(self, pattern, path=None, view=None, **options):
        args = {"pattern": pattern, "scope": _scope(path), **options}
        return SearchObserver(self.roots).observe(args, view or self.view())

    def entries(self, path, view=None):
        result = ReadObserver(self.roots).observe({"source": _scope(path)}, view or self.view())
        return [(entry["path"], entry["kind"]) for entry in result["entries"]]

    def hits(self, pattern, path=None, view=None):
        return [f"{match['path']}:{match['line']}" for match in self.search(pattern, path, view)["matches"]]
