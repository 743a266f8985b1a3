% A push sends only files on which the tests have passed, in this run or an earlier one.
% planlog compares the commit with the files that the tests saw, just before it pushes. So a fix that is not committed,
% tests on another branch, or a rebase in between do not count.

deny(S, "run the tests on exactly what you push") :-
    step(S, sync_remote), words(S, [push|_]), \+ passed_on(S, "pytest -q").

deny(S, "push with sync_remote: this step leaves the sandbox, and could push untested work") :-
    member(Way, [network, write, unconfined, hooks]), option(S, Way).

accepts("edit('app.py', 'x'). run([pytest, '-q']). run([git, commit, '-am', fix]). sync_remote(push(origin, main)).").
accepts("edit('app.py', 'x'). sync_remote(fetch(origin)).").

rejects("sync_remote(push(origin, main)). run([pytest, '-q']).", "run the tests").
rejects("run([pytest, '-q', '--collect-only']). sync_remote(push(origin, main)).", "run the tests").
rejects("run([pytest, '-q']). sync_remote(op(push(origin, main), [hooks])).", "leaves the sandbox").
rejects("run(command([git, push], [network])).", "leaves the sandbox").
rejects("run(command([git, push], [write('/srv/app.git')])).", "leaves the sandbox").
% Nothing makes the push wait for the tests.
rejects("plan_graph(steps([step(t, run, run([pytest, '-q']), t),
                           step(p, sync_remote, sync_remote(push(origin, main)), p)])).", "run the tests").
