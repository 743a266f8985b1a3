"""Fuzz the readers of plans, releases and JSON. This is not part of the test suite.

pip install atheris
python tests/fuzz/fuzz_readers.py CORPUS_FOLDER -max_total_time=600
"""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["planlog"]):
    from support.readers import SEEDS, hold_readers

    # This loads the modules that are imported on first use, while imports are still instrumented.
    for sample in [*SEEDS, b"{", b"("]:
        hold_readers(sample)

if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup([*sys.argv, "-max_len=600", f"-artifact_prefix={corpus}/"], hold_readers)
    atheris.Fuzz()
