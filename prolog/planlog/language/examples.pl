:- module(planlog_examples, [example/3, wanted/2]).
:- encoding(utf8).

/** <module> How each shape is named and shown, in hints and in the docs */

:- use_module(library(lists), [append/3]).
:- use_module('../ops', [op_example/3]).
:- use_module(shapes, [shape/2, option/2, key_shape/3]).

%!  example(+Shape, +Style:atom, -Text) is semidet.

example(Shape, Style, Text) :-
    spellings(Shape, Term, Json),
    !,
    ( Style == term -> Text = Term ; Text = Json ).

spellings(Op, Term, Json) :-
    op_example(Op, Term, Json).
spellings(target,       '\'a.py\', match(\'a.py\', "old"), every(Path, "old"), lines(Path, 1, 9) or ref(Symbol)',
                        '{"path": "a.py"}, perhaps with "match", "every" or "lines", {"span": ...} or {"ref": ...}').
spellings(source,       '\'a.py\', match(\'a.py\', "old"), lines(\'a.py\', 1, 9), ref(Symbol) or glob(\'*.py\')',
                        '{"path": "a.py"}, with "match" or "lines" if you like, {"ref": ...} or {"glob": "*.py"}').
spellings(everywhere,   'every(\'a.py\', "old")', '{"path": "a.py", "every": "old"}').
spellings(versioned,    "version('a.py', 'sha256:...')", '{"path": "a.py", "basis": "sha256:..."}').
spellings(files,        "all, path(src) or glob('*.py')", '"all", {"path": "src"} or {"glob": "*.py"}').
spellings(network,      "network(['example.org'])", 'true or ["example.org"]').
spellings(bytes,        'executable("text")', '{"executable": "text"}').
spellings(symbols,      "symbol_ref{name:main, all:true}", '{"name": "main", "all": true}').
spellings(side,         "'a.py' or revision(head)", '{"path": "a.py"} or {"revision": "head"}').
spellings(file,         "path('a.py')", '{"path": "a.py"}').
spellings(matched,      'match(\'a.py\', "old")', '{"path": "a.py", "match": "old"}').
spellings(line_range,   "lines('a.py', 1, 9)", '{"path": "a.py", "lines": [1, 9]}').
spellings(lines,        "lines('a.py', 1, 9)", "[1, 9]").
spellings(span,         "source_span{file:'a.py', start_byte:0, end_byte:9}",
                        '{"file": "a.py", "start_byte": 0, "end_byte": 9}').
spellings(scope,        "all or path(src)", '"all" or {"path": "src"}').
spellings(change,       '"text", insert_before("text"), insert_after("text"), mode(executable) or instruction("to do")',
                        '"text", or an object with insert_before, insert_after, executable, mode or instruction').
spellings(content,      '"text", executable("text"), copy(Path), link(Target) or instruction("what to write")',
                        '"text", or an object with the key executable, copy, link or instruction').
spellings(symbol,       "symbol_ref{name:main, kind:function}", '{"name": "main", "kind": "function"}').
spellings(revision,     "head, working, committed(Sha), branch(Name) or remote(Name, Branch)",
                        '"head", "working", {"committed": SHA}, {"branch": NAME} or {"remote": [NAME, BRANCH]}').
spellings(remote_branch, "remote(origin, main)", '["origin", "main"]').
spellings(sync_op,      "fetch, pull, push, fetch(origin) or push(origin, main)", '"fetch", "pull" or "push"').
spellings(command,      "[pytest, '-q']", '["pytest", "-q"]').
spellings(environment,  "env('CI', '1')", '{"CI": "1"}').
spellings(paths,        "write('/tmp/cache')", '["/tmp/cache"]').
spellings(capabilities, "[tool(read), tool(search)]", '["tool(read)", "tool(search)"]').
spellings(capability,   "tool(read)", '"tool(read)"').
spellings(spec,         "'sha256:...'", '{"fingerprint": "sha256:..."}').
spellings(path,         "'src/a.py'", '"src/a.py"').
spellings(line,         "lines('a.py', 1, 9)", '"lines": [1, 9]').
spellings(count,        "0", "0").
spellings(amount,       "limit(50)", '"limit": 50').
spellings(seconds,      "timeout(30)", "30").
spellings(boolean,      "true", "true").
spellings(expression,   "input(Name), field(E, Key), literal(V), list([E]) or object([Key-E])",
                        '{"input": NAME}, {"field": [E, KEY]}, {"literal": V}, {"list": [E]} or {"object": {KEY: E}}').
spellings(options(Op),  Text, "") :-
    findall(Shown, ( option(Op, Option), shown_option(Op, Option, Shown) ), Options),
    once(append(Others, [Last], Options)),
    atomic_list_concat(Others, ", ", Listed),
    format(string(Text), "~w and ~w", [Listed, Last]).

shown_option(_, Word, Word) :- atom(Word), !.
shown_option(Op, Option, Shown) :-
    Option =.. [Name, Slot],
    ( Slot = each(Key) -> true ; Key = Slot ),
    key_shape(Op, Key, Shape),
    Values = [environment-'Name, Value', seconds-'Seconds', path-'Path', paths-'Path', network-'[Host]'],
    ( memberchk(Shape-Value, Values) -> true ; Value = 'N' ),
    format(string(Shown), "~w(~w)", [Name, Value]).

%!  wanted(+Shape:atom, -Text:string) is det.

wanted(Shape, Text) :-
    (   named(Shape, Text)
    ->  true
    ;   shape(Shape, Definition),
        once(by_definition(Definition, Text))
    ).

named(target,     "a place in a file").
named(source,     "a place in a file, a folder or a glob").
named(side,       "a place or a revision").
named(scope,      "all or a path").
named(files,      "all, a path or a glob").
named(change,     "text, an insertion, a mode or an instruction").
named(content,    "text, a copy, a link or an instruction").
named(bytes,      "text").
named(mode,       "executable or plain").
named(readers,    "owner or group").
named(network,    "true, false or a list of hosts").
named(symbols,    "a symbol").
named(revision,   "a revision").
named(symbol,     "a symbol").
named(span,       "a span").
named(sync_op,    "fetch, pull or push").
named(kind,       "one of the kinds of symbol").
named(occurrence, "definition, reference or any").
named(command,    "a list of words").
named(expression, "an expression").

by_definition(text(_), "text").
by_definition(object(_, _), "an object").
by_definition(mapping(_), "an object").
by_definition(set(_), "a list").
by_definition(tuple(_), "a list of two").
by_definition(integer(Least), Text) :- format(string(Text), "a whole number from ~d", [Least]).
by_definition(seconds, "a number of seconds above 0").
by_definition(boolean, "true or false").
by_definition(_, "JSON data").
