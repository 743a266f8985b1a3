"""Plain swipl with library(planlog), as a researcher has it."""

import json
import subprocess
from contextlib import contextmanager

from planlog._api.research import prolog_command

_ANSWERS = """
use_module(library(http/json)), prompt(_, ''),
set_stream(user_input, encoding(utf8)), set_stream(user_output, encoding(utf8)),
repeat, read_term(Question, []),
(   Question == end_of_file
->  halt
;   Question = (Answer :- Goal),
    catch(( Goal -> true ; Answer = failed ), Error, format(string(Answer), '~q', [Error])),
    json_write(current_output, Answer, [width(0)]), nl, flush_output, fail
)"""


@contextmanager
def asking():
    """Gives a function from the text `Answer :- Goal` to Answer, which must be lists, text and numbers."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(prolog_command(["-q", "-f", "none", "--no-packs", "-g", _ANSWERS]), **pipes) as swipl:

        def ask(question):
            print(f"{question}.", file=swipl.stdin, flush=True)
            return json.loads(swipl.stdout.readline())

        yield ask
