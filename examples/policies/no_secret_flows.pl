% Nothing that may hold a secret flows into a command, a file, a remote, a host's tool or a child plan.

secret(Path) :- glob("{.env,.env.*,*.pem,*.key}", Path).
secret(Path) :- overlaps(Path, secrets).

deny(S, "this step uses a result that may hold a secret") :-
    acts(S), flows(Source, S), may_hold_secret(Source).

% A command can open any file of the workspace by itself, where `flows` cannot see it. So only these may run.
% They, and the code that they load, are trusted. A command that is still "?" is judged again once it is known.
deny(S, "this command is not on the list, and could copy a secret") :-
    effect(S, run, Command), \+ member(Command, ["pytest -q", "ruff check", "?"]).

% An edit by instruction shows the whole file to a model.
deny(S, "secret files are not edited by plans") :-
    step(S, edit), writes(S, Path), secret(Path).

acts(S) :- effect(S, _, _).
acts(S) :- step(S, delegate).

may_hold_secret(S) :- step(S, read), reads(S, Path), secret(Path).
% These can draw on files that the plan does not name.
may_hold_secret(S) :- step(S, Op), member(Op, [search, diff, run, tool]).

accepts("text = read('README.md'). create('docs/index.md', expr(input(text))). run([pytest, '-q']).").
accepts("read('.env'). create('notes.txt', 'nothing of it').").

rejects("key = read('.env'). create('notes.txt', expr(input(key))).", "may hold a secret").
rejects("key = read('deploy/tls.key'). run([echo, expr(field(input(key), text))]).", "may hold a secret").
rejects("key = read('secrets/token'). edit('README.md', expr(input(key))).", "may hold a secret").
rejects("found = search('TOKEN', all). tool(publish, notes, expr(input(found))).", "may hold a secret").
rejects("d = diff(revision(head), revision(working)). create(out, expr(field(input(d), unified))).", "may hold").
rejects("run([cp, '.env', 'notes.txt']).", "not on the list").
rejects("edit('.env', instruction('tidy this')).", "not edited").
