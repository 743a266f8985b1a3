% Files change under src and nowhere else. Edits and new files there need no review; deletions and commands still do.

issue(S) :- step(S, Op), member(Op, [edit, create]), writes(S, Path), under(Path, src).

% A command is judged by what it turns out to change, so the tests can run. It may change what git ignores.
deny(S, "change files under src only") :-
    changes(S, Path), \+ under(Path, src), \+ (effect(S, run, _), ignored(Path)).

deny(S, "planlog cannot see all that this step changes, and some of it could be outside src") :-
    unseen_changes(S).

unseen_changes(S) :- member(Way, [write, unconfined, hooks]), option(S, Way).
unseen_changes(S) :- step(S, sync_remote), words(S, [pull|_]).
unseen_changes(S) :- step(S, tool).

issues("edit('src/app.py', 'x'). create('./src/new/util.py', '').").
holds("delete('src/old.py').").
holds("edit('src/app.py', 'x'). run([pytest, '-q']).").
accepts("read('README.md'). search('TODO', all). sync_remote(fetch(origin)).").

rejects("edit('setup.py', 'x').", "under src only").
rejects("create('src2/app.py', '').", "under src only").
rejects("create('src/../conftest.py', '').", "under src only").
rejects("run(command([make, install], [write('/opt/app')])).", "outside src").
rejects("sync_remote(pull(origin, main)).", "outside src").
rejects("sync_remote(op(fetch(origin), [hooks])).", "outside src").
