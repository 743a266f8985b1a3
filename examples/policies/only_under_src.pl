% Files change under src and nowhere else. Edits and new files there need no review; a deletion still does.

deny(S, "change files under src only") :-
    writes(S, Path), \+ under(Path, src).

% `writes` cannot see what these change. Even a test run executes whatever the plan has just put under src.
deny(S, "a command, a pull, a hook or a host's tool could change files outside src") :-
    unseen_changes(S).

unseen_changes(S) :- effect(S, run, _).
unseen_changes(S) :- effect(S, sync_remote, Target), (prefix("pull ", Target) ; prefix("[hooks] ", Target)).
unseen_changes(S) :- step(S, tool).

issue(S) :- step(S, Op), member(Op, [edit, create]), writes(S, Path), under(Path, src).

issues("edit('src/app.py', 'x'). create('./src/new/util.py', '').").
holds("delete('src/old.py').").
accepts("read('README.md'). search('TODO', all). sync_remote(fetch(origin)).").

rejects("edit('setup.py', 'x').", "under src only").
rejects("create('src2/app.py', '').", "under src only").
rejects("create('src/../conftest.py', '').", "under src only").
rejects("run([sed, '-i', 's/a/b/', 'setup.py']).", "outside src").
rejects("sync_remote(pull(origin, main)).", "outside src").
rejects("sync_remote(op(fetch(origin), [hooks])).", "outside src").
